# Usage: awk -v tcemu=PROGRAM -f manual.awk tcemu.1.in
# Writes the man page, with what the program's --help says of each command in the place of @COMMANDS@.

function escape(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/\^/, "\\(ha", text)
    while (sub(/`/, "\\fB", text))
        sub(/`/, "\\fR", text)
    return text ~ /^\./ ? "\\&" text : text
}

# Fills `lines` with the output of `tcemu ARGUMENTS`, and returns their number.
function read_help(arguments, lines,    command, count, line) {
    command = tcemu " " arguments
    while ((command | getline line) > 0)
        lines[++count] = line
    if (close(command) != 0 || count == 0) {
        print "manual.awk: `" command "` failed" >"/dev/stderr"
        exit 1
    }
    return count
}

# Indented lines are examples or tables, and keep their layout.
function set_verbatim(wanted) {
    if (wanted != verbatim)
        print (wanted ? ".RS 2\n.EX" : ".EE\n.RE")
    verbatim = wanted
}

# The help of a long option is on a line of its own.
function put_option(line,    option) {
    if (match(line, /^  --[^ ]+/)) {
        option = "\\fB" escape(substr(line, 3, RLENGTH - 2)) "\\fR"
        line = substr(line, RLENGTH + 1)
        if (match(line, /^ [^ ]+/)) {
            option = option " \\fI" escape(substr(line, 2, RLENGTH - 1)) "\\fR"
            line = substr(line, RLENGTH + 1)
        }
        print ".TP\n" option
    }
    sub(/^ +/, "", line)
    if (line != "")
        print escape(line)
}

function put_command(name,    lines, count, i, line, in_options) {
    count = read_help(name " --help", lines)
    sub(/^usage: /, "", lines[1])
    print ".SS \"" escape(lines[1]) "\""
    for (i = 3; i <= count; i++) {
        line = lines[i]
        if (in_options) {
            put_option(line)
        } else if (line == "options:") {
            in_options = 1
        } else {
            set_verbatim(sub(/^ +/, "", line))
            if (line != "")
                print escape(line)
            else if (lines[i + 1] != "options:")
                print ".PP"
        }
    }
    set_verbatim(0)
}

$0 != "@COMMANDS@" {
    print
    next
}

{
    count = read_help("--help", overview)
    for (i = 1; i <= count; i++)
        if (overview[i] ~ /^  [a-z]/ && split(overview[i], words))
            put_command(words[1])
}
