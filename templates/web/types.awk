# Joins lists of media types, where the first to name an extension wins: nginx warns of each one
# that it meets twice. The first list also tells which paths name a file rather than a route.

function read_list(file,    line, word, type) {
    while ((getline line < file) > 0) {
        while (match(line, /#.*|"[^"]*"|'[^']*'|[;{}]|[^ \t\r;{}]+/)) {
            word = substr(line, RSTART, RLENGTH)
            line = substr(line, RSTART + RLENGTH)
            if (word ~ /^#/) continue
            if (word ~ /^[;{}]$/) type = ""
            else if (type == "") type = word
            else if (!(tolower(word) in seen)) {
                seen[tolower(word)] = 1
                print "    " type " " word ";"
                if (file == ARGV[1]) extensions = extensions (extensions == "" ? "" : "|") word
            }
        }
    }
}

BEGIN {
    print "types {"
    for (i = 1; i < ARGC; i++) read_list(ARGV[i])
    print "}"
    print "map $uri $architect_names_file {"
    print "    \"~*^/[.]well-known/|[.](" extensions ")$\" 1;"
    print "    default 0;"
    print "}"
}
