# put PATH PARAGRAPH...
put() { mkdir -p "$(dirname "$1")"; printf '%b\n\n' "${@:2}" > "$1"; }

put rules.md "# Alder Reach Rowing Club rules" "## Membership" "Open to anyone aged 12 or over who can swim 50 metres." \
  "## Subscriptions" "Adults pay £180 a year, juniors £75. Due on 1 April." "## Guests" "A guest may row three times before joining." \
  "## Quorum" "Fifteen members make a quorum at a general meeting." "## Dogs" "Dogs are not allowed on the pontoon."
put safety.md "# Safety" "## River level" "No outings when the gauge at the lock reads above 1.4 m." \
  "## Lights" "White lights at bow and stern after sunset." "## First aid" "The kit is in the kitchen. First aider: Joan Miller." \
  "## Capsize drill" "Every member repeats the drill every two years."
put committee.md "# Committee" "## Chair" "Priya Nair, 01632 960114" "## Treasurer" "Dennis Miller, 01632 960127" \
  "## Welfare officer" "Joan Miller, 01632 960152" "## Captain" "Owen Tate, 01632 960188" "## Social secretary" "Vacant"
put boats.md "# Boats" "## Kingfisher" "Coxed four, bought 2015, rack 1." "## Kingfisher II" "Coxed four, bought 2023, rack 2." \
  "## Heron" "Double, bought 2011, rack 5. Off the water: cracked rigger." "## Moorhen" "Single, bought 2004, rack 8." \
  "## Otter" "Coaching launch, 8 hp. Serviced in May."
put minutes/2026-09.md "# Committee meeting, 8 September 2026" "## Present" "Priya Nair, Dennis Miller, Owen Tate" \
  "## Finance" "Balance £6,420. Roof quote from Harker and Sons: £3,100." "## Decisions" "Owen moved to sell Moorhen. Carried 3 to 0."
put minutes/2026-10.md "# Committee meeting, 13 October 2026" "## Present" "Priya Nair, Joan Miller, Owen Tate" \
  "## Apologies" "Dennis Miller" "## Finance" "Balance £5,980." \
  "## Decisions" "The gate code was changed by Owen. The winter supper is on 23 January at the Swan, £28 a head."
put minutes/2026-11-draft.md "# Committee meeting, 10 November 2026" "## Present" "Priya Nair, Dennis Miller, Joan Miller" \
  "## Finance" "Balance £5,410." "## Decisions" "Two new life jackets to be bought." "## Any other business" "None."
put minutes/2026-08-draft.md "# Committee meeting, 11 August 2026" "## Present" "Everyone" "## Decisions" "Regatta fee set at £12 a seat."
put notices/newsletter.md "# Winter newsletter" "## From the chair" "Thank you all for a fine season." \
  "## Results" "The women's four won at Marlby by two lengths." "## Lost property" "A blue fleece and a cox box charger." \
  "## Summer barbecue" "Bring a salad on 4 July." "## Dates" "Work party: 16 January."
put notices/agm-agenda.md "# AGM agenda, 9 March 2027" "## Welcome" "The chair opens at 7.30 pm." "## Accounts" "The treasurer reports." \
  "## Elections" "All posts are open." "## Raffle" "Drawn by the captain." "## Close" "By 9 pm."
put notices/open-day-2025.md "# Open day 2025" "## When" "17 May, 10 am to 3 pm."
put notices/untitled.md "test test"
put notices/bar-rota.md "# Bar rota" "## January" "Owen Tate" "## February" "Sam Okoro" "## March" "Nobody yet"
put templates/minutes.md "# Committee meeting, DATE" "## Present" "Names" "## Finance" "Balance" "## Decisions" "None yet"
put templates/welcome.md "# Welcome" "## Training times" "Saturdays at 8 am, Wednesdays at 6 pm." "## What to bring" "Spare clothes."
mkdir archive
