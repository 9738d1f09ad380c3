# Shared by the awk programs.

function say(message) {
    print "architect: " message > "/dev/stderr"
}

function die(message) {
    say("error: " message)
    failed = 1
    exit 2
}

# Prints one record for the shell. This is the only way that text gets from awk to the shell, which
# never evaluates it. Each line starts with a letter that says what it is:
#
#   EGREETING=hello     E ends a NAME=value for export_records to export.
#   A-Xmx512m           A ends an argument that launch gives to env(1): a variable that the shell
#                       cannot hold, or a word of the command.
#   +KEY=first line     + is a line of the same record before its last, so these two lines export
#   Esecond line        KEY with a line break in its value.
function emit(kind, text,    lines, count, i) {
    count = split(text, lines, "\n")
    for (i = 1; i < count; i++) print "+" lines[i]
    print kind lines[count]
}

# A name that some shell resets, computes or refuses, or that these scripts use. Such a variable
# is handed to env(1). All others are exported, which keeps their values out of the process list.
function belongs_to_shell(name) {
    return name ~ /^(_$|__|EPOCH|COMP_|(IFS|PWD|OLDPWD|PS[0-4]|PPID|E?UID|GROUPS|S?RANDOM|SECONDS|LINENO)$)/ ||
        name ~ /^(SHLVL|OPTARG|OPTERR|HISTCMD|FUNCNAME|DIRSTACK|PIPESTATUS|MAILCHECK|TMOUT|POSIXLY_CORRECT)$/
}

# Reads the environment from the input, up to an empty line, into env. Emits what the shell would
# not pass on, such as names with dots and dashes.
function inherit(    entry, at, name) {
    while ((getline entry) > 0 && entry != "") {
        gsub(/\377/, "\n", entry)
        at = index(entry, "=")
        if (at < 2) continue
        name = substr(entry, 1, at - 1)
        env[name] = substr(entry, at + 1)
        if (belongs_to_shell(name) || !(name in ENVIRON)) emit("A", entry)
    }
    if (name == "" && "HOME" in ENVIRON) die("cannot read the environment; the base needs tr, and the container /proc")
}
