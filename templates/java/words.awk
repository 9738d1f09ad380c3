# Splits the text of a variable into words by the shell's quoting rules, and evaluates nothing.
# src/support/words.rs holds the same grammar, so that a build refuses what a start would.

# Appends the words of env[name] to words, whose length is in words[0].
function split_words(name, expand, words,    start, word, first, parts, count, i) {
    source = name; text = env[name]; at = 1; expanding = expand; depth = 0
    while (at <= length(text)) {
        if (substr(text, at, 2) == "\\\n") { at += 2; continue }
        if (at_gap()) { at++; continue }
        start = at
        word = piece(0)
        first = at
        while (!at_gap()) word = word piece(0)
        if (substr(text, start, 1) == "$" && at == first) {
            # As in a shell, a bare $VAR can hold several words, or none.
            count = split(word, parts, "[ \t\r\n]+")
            for (i = 1; i <= count; i++) if (parts[i] != "") words[++words[0]] = parts[i]
        } else {
            words[++words[0]] = word
        }
    }
}

function at_gap() {
    return substr(text, at, 1) !~ /[^ \t\r\n]/
}

# Consumes one character, escape, quotation or variable, and returns what it stands for.
function piece(quoted,    c, size) {
    c = substr(text, at++, 1)
    if (c == "\"") return pieces_until("\"", 1, "double quote")
    if (c == "$" && expanding) return variable(quoted)
    if (c == "'" && !quoted) {
        if (!(size = index(substr(text, at), "'"))) die(source " has an unclosed single quote")
        at += size
        return substr(text, at - size, size - 1)
    }
    if (c != "\\" || at > length(text)) return c
    c = substr(text, at++, 1)
    if (c == "\n") return ""
    return quoted && !index("\"\\$`", c) ? "\\" c : c
}

function pieces_until(end, quoted, what,    out) {
    if (++depth > 8) die(source " nests quotes and defaults more than 8 deep")
    for (out = ""; substr(text, at, 1) != end; out = out piece(quoted))
        if (at > length(text)) die(source " has an unclosed " what)
    at++
    depth--
    return out
}

# $VAR, ${VAR} and ${VAR:-default}. Any other $ is text, such as Spring's ${a.b}.
function variable(quoted,    rest, name, fallback) {
    rest = substr(text, at)
    if (match(rest, "^[A-Za-z_][A-Za-z0-9_]*")) {
        at += RLENGTH
        return env[substr(rest, 1, RLENGTH)]
    }
    if (rest ~ "^[{][^}]*$") die(source " has an unclosed ${")
    if (!match(rest, "^[{][A-Za-z_][A-Za-z0-9_]*([}]|:-)")) return "$"
    at += RLENGTH
    name = substr(rest, 2, RLENGTH - 1)
    fallback = name ~ /-$/ ? pieces_until("}", quoted, "${") : ""
    sub("[}]|:-", "", name)
    return env[name] != "" ? env[name] : fallback
}
