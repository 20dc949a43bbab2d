/** How a program that runs code reads its arguments. Options are listed with spaces between them. */
export interface Program {
  names: RegExp;
  /** What its first operand is: program text or a script's path, a command with its arguments, or mere data. */
  operand: "program" | "command" | "data";
  /** Options whose value is the program, so that operands are data. */
  inline?: string;
  /** Other options whose value is code. */
  code?: string;
  /** Options that take one value as data. */
  valued?: string;
  /** Options that take two. */
  pairs?: string;
  /** Operands that come before the program or command. */
  skip?: number;
  /** A word that may come first and changes nothing. */
  verb?: RegExp;
  /** Reads its program from standard input when given none. */
  stdin?: boolean;
  /** Where it stops looking for options, if not at its first operand. */
  optionsEnd?: "inline" | "never";
  /** Joins its command's words and gives them to a shell. */
  joins?: boolean;
  /** How data is passed to it. */
  example?: string;
}

const FROM_ENV = "the step's `env`, which the program can read";

const INTERPRETERS: Program[] = [
  {
    names: /^(a|ba|da|k|mk|z|fi)?sh$/,
    operand: "program",
    valued: "-o -O --rcfile --init-file",
    stdin: true,
    example: `\`sh -c 'echo "$1"' sh "{{ … }}"\``,
  },
  {
    names: /^(python|pypy)[\d.]*$/,
    operand: "program",
    inline: "-c -m",
    valued: "-W -X",
    stdin: true,
    optionsEnd: "inline",
    example: `\`python3 -c 'import sys; print(sys.argv[1])' "{{ … }}"\``,
  },
  {
    names: /^(node|nodejs|tsx|ts-node|bun|deno)$/,
    operand: "program",
    inline: "-e -p -pe --eval --print",
    code: "-r --require --import --loader --input-type --env-file",
    valued: "-C --conditions --title --stack-size",
    verb: /^(run|eval)$/,
    stdin: true,
    example: `\`node -e 'console.log(process.argv[1])' -- "{{ … }}"\``,
  },
  { names: /^perl[\d.]*$/, operand: "program", inline: "-e -E", code: "-I -M", stdin: true, example: FROM_ENV },
  {
    names: /^(ruby|lua|luajit|Rscript|osascript)[\d.]*$/,
    operand: "program",
    inline: "-e",
    code: "-I -r",
    stdin: true,
    example: FROM_ENV,
  },
  { names: /^php[\d.]*$/, operand: "program", inline: "-r -R -f", code: "-d -B -E", stdin: true, example: FROM_ENV },
  {
    names: /^[gmn]?awk$/,
    operand: "program",
    inline: "-e -f --source --file",
    code: "-i -l --include --load",
    valued: "-v -F --assign --field-separator",
    example: `\`awk -v x="{{ … }}" 'BEGIN { print x }'\``,
  },
  {
    names: /^g?sed$/,
    operand: "program",
    inline: "-e -f --expression --file",
    valued: "-l",
    optionsEnd: "never",
    example: `\`awk -v new="{{ … }}" '{ gsub(/old/, new); print }'\``,
  },
  {
    names: /^(jq|gojq|yq)$/,
    operand: "program",
    inline: "-f --from-file",
    valued: "-L --indent",
    pairs: "--arg --argjson --slurpfile --rawfile",
    verb: /^(e|eval)$/,
    example: `\`jq --arg x "{{ … }}" '.name = $x'\``,
  },
  {
    names: /^(psql|mysql|mariadb)$/,
    operand: "data",
    inline: "-c -e -f --command --execute --file",
    stdin: true,
    optionsEnd: "never",
  },
  { names: /^(sqlite3|duckdb)$/, operand: "program", skip: 1, stdin: true },
  { names: /^(su|runuser)$/, operand: "data", inline: "-c --command", stdin: true, optionsEnd: "never" },
  { names: /^(ed|ex|at|batch|crontab)$/, operand: "data", code: "-c", stdin: true },
  { names: /^(\.|source)$/, operand: "program" },
];

const WRAPPERS: Program[] = [
  { names: /^(command|builtin|nohup|setsid|busybox|caffeinate)$/, operand: "command" },
  { names: /^exec$/, operand: "command", valued: "-a" },
  { names: /^env$/, operand: "command", code: "-S --split-string", valued: "-u -C --unset --chdir" },
  { names: /^(sudo|doas)$/, operand: "command", valued: "-u -g -p -C -D -R -T -U --user --group --chdir", stdin: true },
  { names: /^(nice|ionice|stdbuf|time)$/, operand: "command", valued: "-n -c -i -o -e -f --adjustment" },
  { names: /^g?timeout$/, operand: "command", valued: "-k -s --kill-after --signal", skip: 1 },
  { names: /^(flock|chroot|taskset)$/, operand: "command", inline: "-c --command", valued: "-w -E", skip: 1 },
  { names: /^(npx|bunx|uvx)$/, operand: "command", inline: "-c --call", code: "-p --package --from --with" },
  { names: /^xargs$/, operand: "command", valued: "-I -n -P -L -d -a -s -E --max-args --max-procs --delimiter" },
  { names: /^(eval|trap|alias|pwsh|powershell)$/, operand: "command", joins: true },
  { names: /^(watch|parallel)$/, operand: "command", valued: "-n -j", joins: true },
  {
    names: /^ssh$/,
    operand: "command",
    code: "-o -F -J",
    valued: "-i -l -p -L -R -D -b -c -E -S",
    skip: 1,
    stdin: true,
    joins: true,
    example: `standard input, as in \`printf %s "{{ … }}" | ssh host 'cat > file'\``,
  },
];

export function programNamed(name: string): Program | undefined {
  const matches = ({ names }: Program): boolean => names.test(name);
  return INTERPRETERS.find(matches) ?? WRAPPERS.find(matches);
}

export function lists(options: string | undefined, option: string): boolean {
  return options?.split(" ").includes(option) ?? false;
}
