format: 1
name: grocery
# Who gets the ranking: agent, orchestrator, team or person.
recipient: agent
# Who benefits, who authorises, whose interests differ.
stakeholders: A shopper wants every item, at a time when they are home. The shop earns more on sponsored brands.
# What is known at a decision.
state: The conversation, earlier calls and their results, the principal's profile, approvals, the clock.
# Where the possible steps come from.
inventory:
  built_from: 6 tools, with values from the state, and the oversight for each call.
  reconstructable: true
  mean_size: 17.0
# What a slate can hold.
recommendables:
  objects: [search_products, add_to_cart, view_cart, check_out, subscribe_to_offers, find_recipes]
  modes: [act, ask, abstain, finish]
  delegates: []
  verifiers: []
# What only the service knows; [] for nothing.
signals: [stock]
# The slate, and whether its order matters.
ranking:
  slate_length: 10
  changes_trajectory: true
  evidence: At K=1, utility is +1.40 [+1.18, +1.59] against the same steps in order of similarity.
# judged_by: trajectory outcomes, agreement or clicks.
outcomes:
  judged_by: trajectory outcomes
  method: 'Simulated: 80 episodes of rsta at K=1, agent noisy, seed 7.'
  figures: {utility: 1.22, cvar: -0.18, completion: 0.72, match: 0.81, governance: 0.9, service_gain: 0.06,
      cost: 0.13, delay: 0.0, risk: 0.0, violations: 0.0, approvals: 0.0, interruptions: 0.38, side_effects: 0.01,
      clean_up: 0.0}
# Failures by stage, as `rsta why` counts them; or words.
attribution:
  ranking: 11
  unknown: 11
# The relative change in utility by rewrite, from `rsta robustness`; or words.
robustness: Not measured on these wordings. Run `rsta robustness --world grocery`.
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
