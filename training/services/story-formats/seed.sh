# put PATH PARAGRAPH...
put() { mkdir -p "$(dirname "$1")"; printf '%b\n\n' "${@:2}" > "$1"; }
export PATH="$(python -c 'import pathlib, pypandoc; print(pathlib.Path(pypandoc.__file__).parent / "files")'):$PATH"
# bound PATH TITLE PARAGRAPH...
bound() { mkdir -p "$(dirname "$1")"; printf '%b\n\n' "${@:3}" | pandoc -M title="$2" -o "$1"; }

put stories/the-orchard.md "# The Orchard" "Wren found the door behind the quince tree." "It opened on last Thursday."
put stories/the-orchard-short.md "# The Orchard (flash version)" "A door, a quince, a Thursday twice."
put stories/night-ferry.md "# Night Ferry" "The purser, Mr Adeyemi, counted forty passengers on and forty-one off."
put stories/glass-harvest.md "# Glass Harvest" "Every autumn the village of Sorrel picked its windows."
put stories/small-hours.md "# Small Hours" "At 3:10 the baker recieved a visitor."
put stories/le-phare.md "# Le Phare" "Maëlle monta les marches sans lampe." "En haut, quelqu'un avait mis la table."
put stories/metel.md "# Метель" "Поезд остановился у станции Ольховка, и Вера вышла одна."
put admin/bio.md "Ines Hallam lives in Leeds. Her stories have appeared in Lantern and Fieldfare."
put admin/cover-letter.md "Dear EDITOR," "Please consider my story TITLE." "Yours, Ines Hallam"
printf '%s\n' "date,story,magazine,status" "2026-06-02,The Orchard,Lantern,accepted" "2026-08-19,Night Ferry,Fieldfare,rejected" \
  "2026-10-05,Glass Harvest,Lantern Quarterly,waiting" > admin/submissions.csv
printf '%s\n' "A lighthouse that moves" "Twins who share one shadow" > admin/ideas.txt
printf '%s\n' "2026-12-28 640" "2026-12-29 1120" "2026-12-30 380" > admin/wordcount.txt
put guidelines/lantern.html "<h1>Lantern</h1><p>Send ODT, up to 3,000 words. We pay £60. Editor: Ruth Amsel.</p>"
put guidelines/lantern-quarterly.html "<h1>Lantern Quarterly</h1><p>Send HTML, up to 5,000 words. We pay £90. Editor: Carl Ode.</p>"
put guidelines/fieldfare.html "<h1>Fieldfare</h1><p>Plain text only. Closes 15 February. Editor: Mina Roth.</p>"
bound inbox/editor-notes.odt "Notes on Night Ferry" "Cut the prologue. I removed the dream on page 4." "Revisions are due on 20 January."
bound inbox/contract.odt "Anthology contract" "The fee is £150. Rights revert after 18 months."
bound inbox/workshop.odt "Workshop handout" "## Exercise" "Describe a room by what is missing from it." "We meet on Mondays at seven."
bound published/tidelines.epub "Tidelines" "# Mudlark" "For my brother Sam." "# The Eel Wife" "She came with the spring tide." \
  "# Spindrift" "Nothing stayed dry that year."
mkdir out
