# Draws the ratios in the tables of performance.md. Of a range, it takes the lower end.
#   awk -f docs/chart.awk docs/performance.md > docs/performance.svg
BEGIN { FS = " *[|] *" }

!/^[|]/ { has_ratios = 0; next }

/^[|] row / { has_ratios = $(NF - 1) == "ratio" }

has_ratios && $(NF - 1) ~ /^[0-9]/ && match($2, /^`[a-z0-9-]+`/) {
  names[++rows] = substr($2, 2, RLENGTH - 2)
  ratios[rows] = $(NF - 1) + 0
  if (ratios[rows] > most) most = ratios[rows]
}

END {
  left = 100; top = 52; step = 22; scale = 440 / most; bottom = top + rows * step
  printf "<svg xmlns='http://www.w3.org/2000/svg' width='600' height='%d' font-family='sans-serif' font-size='13'>\n", bottom + 12
  print "<rect width='100%' height='100%' fill='white'/>"
  print "<text x='12' y='22' font-weight='bold'>Speed on an H100, as a multiple of each row's baseline</text>"
  printf "<path d='M%d %dV%d' stroke='#888'/><text x='%d' y='%d' text-anchor='middle' fill='#555'>baseline</text>\n",
    left + scale, top - 6, bottom, left + scale, top - 10
  for (row = 1; row <= rows; ++row) {
    y = top + (row - 1) * step
    width = ratios[row] * scale
    printf "<text x='%d' y='%d' text-anchor='end'>%s</text>", left - 8, y + 13, names[row]
    printf "<rect x='%d' y='%d' width='%d' height='17' fill='%s'/>", left, y, width, (ratios[row] < 1 ? "#b45309" : "#1d4ed8")
    printf "<text x='%d' y='%d' text-anchor='end' fill='white'>%.2f</text>\n", left + width - 5, y + 13, ratios[row]
  }
  print "</svg>"
}
