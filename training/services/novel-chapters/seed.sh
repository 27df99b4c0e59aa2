# put PATH PARAGRAPH...
put() { mkdir -p "$(dirname "$1")"; printf '%b\n\n' "${@:2}" > "$1"; }
book() { put "$1/book.toml" "[book]\ntitle = \"$2\"\nauthors = [\"Ines Hallam\"]"; echo -e "# Summary\n" > "$1/SUMMARY.md"; at=$1; n=0; }
chapter() {
  n=$((n + 1))
  put "$at/chapters/0$n-chapter.md" "# $1" "${@:2}"
  echo "- [$1](chapters/0$n-chapter.md)" >> "$at/SUMMARY.md"
}

book salt-road "The Salt Road"
chapter "Low Water" "## The causeway" "Marit crossed at dawn on the ninth of March, with eleven shillings sewn into her hem." \
  "## The toll keeper" "Old Brannock took her coin and bit it. He had one grey eye and one brown." \
  "## First night" "She slept in the net loft and dreamed of nothing at all."
chapter "The Drowned Bell" "## Market day" "Herring were four a penny. Nobody would sell to a stranger." \
  "## The bell" "It had gone under in the flood of 1791, and still rang before storms." \
  "<!-- NOTE: 2026-03-02T09:15:00 - Check the flood year against chapter 5. -->" \
  "## Tomas" "Tomas Reed, the ferryman, was twenty-six and already stooped."
chapter "Letters" "## The first letter" "Come home, her sister Agnes wrote. Father has sold the mare." \
  "## The second letter" "Do not come home, Agnes wrote. They are asking for you by name." \
  "## Burning" "Marit fed both letters to the stove, and very quickly regretted it."
chapter "The Assize" "## The charge" "They accused Thomas Reeve, the miller, of moving the boundary stones." \
  "## Witnesses" "Three spoke against him: the curate, the widow Pell and Brannock." \
  "<!-- NOTE: 2026-04-11T17:40:00 - Editor says the widow needs a motive. -->" \
  "## Verdict" "The jury was out for an hour. Guilty, the foreman said, to his boots."
chapter "High Water" "## The storm" "The wind backed north. Not since the flood of 1793 had the sea stood so high." \
  "## The ferry" "Tomas took nine people across, and went back for the tenth." "## Morning after" "TK"
chapter "Inland" "## Packing" "She owned a comb, a knife and a borrowed psalter." \
  "## The coach" "The coach left on Tuesday. Marit rode outside, in the rain." "## Last lines" "She did not look back."

book salt-road-2024 "The Salt Road (2024 draft)"
chapter "Ebb" "## The causeway" "Margit crossed at dusk, with seven shillings in her shoe." "## The inn" "The Three Eels had one bed left."
chapter "The Trial" "## The charge" "They accused the miller of watering his flour." "## Verdict" "Not guilty, the foreman said."

book winter-bees "Winter Bees"
chapter "The Inheritance" "## The will" "Aunt Odile left Nora fourteen hives and a debt of 9,000 euros." \
  "## Arrival" "The key was under the smoker, where it had always been."
chapter "Swarm" "## The neighbour" "Mr Laurent leaned on the wall and told her she was doing it wrong." \
  "## The pear tree" "The swarm hung there like a brown beard." "## Stings" "She counted six stings that evening."
chapter "Frost" "## Counting losses" "By February only five hives hummed." "## The offer" "Laurent offered 40,000 for the orchard." \
  "<!-- NOTE: 2026-05-20T08:05:00 - Is this price believable for 1998? -->" "## Ending" "TK"

book fyren "Fyren"
chapter "Ankomsten" "## Båten" "Elsa kom till ön den tredje oktober med postbåten." "## Trappan" "Fyren hade 112 trappsteg."
chapter "Dimman" "## Mistluren" "Luren ljöd hela natten." "## Främlingen" "På morgonen låg en man på klipporna."
