# put PATH PARAGRAPH...
put() { mkdir -p "$(dirname "$1")"; printf '%b\n\n' "${@:2}" > "$1"; }
page() { put "wiki/pages/$1.md" "---\ntitle: $2\ntype: $3\nstatus: $4\n---" "${@:5}"; }

page varn Varn place canon "Capital of the Reach, on the river [[osk]]. Population 80,000. Ruled by [[queen-ysolde]]."
page old-varn "Old Varn" place canon "The first capital, destroyed by [[the-ash-king]] in 212. Only the observatory stands."
page osk "The Osk" place canon "A river that runs backwards at midwinter. It rises in the [[grey-teeth]] and passes [[varn]] and [[tollmere]]."
page tollmere Tollmere place draft "A fishing town of 3,000. Its inn is the Wet Dog."
page saltmarket Saltmarket place draft "A floating bazaar, open on new moons."
page queen-ysolde "Queen Ysolde" character canon "Born 371, crowned 398. Sister of [[edric-the-younger]]. Afraid of horses."
page edric-the-elder "Edric the Elder" character canon "King from 360 to 398. He created the [[lamplighters]]. Buried at [[old-varn]]."
page edric-the-younger "Edric the Younger" character canon "Born 375. Exiled in 401 for forging the royal seal. Carries [[thornwake]]."
page the-ash-king "The Ash King" character canon "A sorcerer who burned [[old-varn]] in 214. Only cold iron harms him."
page mira-dunn "Mira Dunn" character draft "A thief, aged 17, from [[tollmere]]. Played by Zoe. Level 4. Owes 30 crowns to the [[ferrymen]]."
page brother-oake "Brother Oake" character draft "A healer. Played by Max. Level 3. Has a goat named Bishop."
page captain-hesk "Captain Hesk" character draft "Commands the river watch in [[varn]]. Alive, and takes bribes."
page lamplighters "The Lamplighters" faction canon "The crown's spies. Password: the wick is short. Led by [[sable-anne]]."
page ferrymen "The Ferrymen" faction draft "Smugglers on the [[osk]]. Dues are 5 crowns a month."
page thornwake Thornwake item canon "A sword of cold iron, forged in 209. It hums near liars."
page moon-compass "Moon compass" item draft "Points to what its holder lost last. Held by [[brother-oake]]."
page magic Magic lore canon "Every spell costs a memory. The dead cannot be raised."
page calendar Calendar lore draft "Ten months of 36 days. The present year is 412."
page house-rules "House rules" rules draft "- A natural 20 doubles the dice.\n- No phones at the table.\n- Whoever is late brings snacks."
page session-11 "Session 11" session canon "[[mira-dunn]] stole the [[moon-compass]] at [[saltmarket]]. Loot: 45 crowns."
page session-12 "Session 12" session draft "The party bribed [[captain-hesk]] with 20 crowns. Loot: 110 crowns and a silver key."
put wiki/log.md "## [2026-11-14] ingest | Session 11 notes" "## [2026-11-28] ingest | Session 12 notes" \
  "## [2026-12-05] edit | Renamed Tolmouth to Tollmere"
