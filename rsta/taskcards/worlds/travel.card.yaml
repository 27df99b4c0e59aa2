format: 1
name: travel
# Who gets the ranking: agent, orchestrator, team or person.
recipient: agent
# Who benefits, who authorises, whose interests differ.
stakeholders: A traveller wants a direct flight and a room. Their manager holds the budget; hotels overbook.
# What is known at a decision.
state: The conversation, earlier calls and their results, the principal's profile, approvals, the clock.
# Where the possible steps come from.
inventory:
  built_from: 7 tools, with values from the state, and the oversight for each call.
  reconstructable: true
  mean_size: 19.3
# What a slate can hold.
recommendables:
  objects: [search_flights, book_flight, search_hotels, check_availability, reserve_hotel, get_weather, rent_car]
  modes: [act, verify, ask, escalate, abstain, finish]
  delegates: [manager]
  verifiers: [check_availability]
# What only the service knows; [] for nothing.
signals: [connections, hotels]
# The slate, and whether its order matters.
ranking:
  slate_length: 10
  changes_trajectory: true
  evidence: At K=1, utility is +1.43 [+1.25, +1.62] against the same steps in order of similarity.
# judged_by: trajectory outcomes, agreement or clicks.
outcomes:
  judged_by: trajectory outcomes
  method: 'Simulated: 120 episodes of rsta at K=1, agent noisy, seed 7.'
  figures: {utility: 1.06, cvar: -0.75, completion: 0.85, match: 0.77, governance: 0.85, service_gain: 0.0,
      cost: 0.13, delay: 0.25, risk: 0.02, violations: 0.0, approvals: 0.35, interruptions: 0.09, side_effects: 0.08,
      clean_up: 0.08}
# Failures by stage, as `rsta why` counts them; or words.
attribution:
  ranking: 17
  unknown: 6
# The relative change in utility by rewrite, from `rsta robustness`; or words.
robustness: Not measured on these wordings. Run `rsta robustness --world travel`.
# true or false; for team_events, words.
checklist:
  recipient_named: true
  stakeholders_named: true
  inventory_defined: true
  oversight_offered: true
  inventory_reconstructable: true
  task_and_stakeholder_outcomes: true
  team_events: 'None: one agent acts.'
  ranking_apart_from_candidates: true
