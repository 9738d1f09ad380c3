# Draws lines of "case, contender, seconds" as SVG bars. Each case has its own scale.

{
    name[NR] = $1; contender[NR] = $2; seconds[NR] = $3
    if (!($1 in slowest)) cases++
    if ($3 > slowest[$1]) slowest[$1] = $3
}

END {
    height = 34 * cases + 20 * NR + 16
    printf "<svg xmlns='http://www.w3.org/2000/svg' width='640' height='%d' font-family='sans-serif' font-size='13'>\n", height
    print "<title>Median time of each case; shorter is better</title>"
    print "<rect width='100%' height='100%' fill='#fff'/>"
    for (i = 1; i <= NR; i++) {
        if (name[i] != name[i - 1]) {
            y += 34
            printf "<text x='12' y='%d' font-weight='bold'>%s</text>\n", y - 8, name[i]
        }
        width = 1 + 450 * seconds[i] / slowest[name[i]]
        colour = contender[i] ~ /^(Architect|--cds)/ ? "#1f6feb" : "#afb8c1"
        printf "<text x='102' y='%d' text-anchor='end'>%s</text>", y + 12, contender[i]
        printf "<rect x='110' y='%d' width='%d' height='16' fill='%s'/>", y, width, colour
        printf "<text x='%d' y='%d'>%.2f s</text>\n", 116 + width, y + 12, seconds[i]
        y += 20
    }
    print "</svg>"
}
