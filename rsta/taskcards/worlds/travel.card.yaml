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
  mean_size: 16.8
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
  evidence: At K=2, utility is +1.14 [+1.03, +1.26] against the same steps in order of similarity.
# judged_by: trajectory outcomes, agreement or clicks.
outcomes:
  judged_by: trajectory outcomes
  method: 'Simulated: 200 episodes of rsta at K=2, agent noisy, seed 1.'
  figures: {utility: 1.05, cvar: -0.47, completion: 0.87, match: 0.87, governance: 0.87, service_gain: 0.0, cost: 0.15, 
      delay: 0.31, risk: 0.02, violations: 0.0, approvals: 0.47, interruptions: 0.54, side_effects: 0.04, clean_up: 0.04}
# Failures by stage, as `rsta why` counts them; or words.
attribution:
  unknown: 18
  candidate generation: 5
  ranking: 2
  inspection: 1
# The relative change in utility by rewrite, from `rsta robustness`; or words.
robustness:
  renamed: 0.1499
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
