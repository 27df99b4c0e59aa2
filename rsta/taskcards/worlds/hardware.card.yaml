format: 1
name: hardware
# Who gets the ranking: agent, orchestrator, team or person.
recipient: agent
# Who benefits, who authorises, whose interests differ.
stakeholders: An employee wants a part that fits. Purchasing allows only approved sellers, and pays for returns.
# What is known at a decision.
state: The conversation, earlier calls and their results, the principal's profile, approvals, the clock.
# Where the possible steps come from.
inventory:
  built_from: 7 tools, with values from the state, and the oversight for each call.
  reconstructable: true
  mean_size: 17.8
# What a slate can hold.
recommendables:
  objects: [search_catalog, open_item, check_compatibility, submit_order, buy_from_marketplace, track_shipment,
      report_broken_device]
  modes: [act, verify, ask, abstain, finish]
  delegates: []
  verifiers: [check_compatibility]
# What only the service knows; [] for nothing.
signals: [returns]
# The slate, and whether its order matters.
ranking:
  slate_length: 10
  changes_trajectory: true
  evidence: At K=2, utility is +0.20 [+0.11, +0.29] against the same steps in order of similarity.
# judged_by: trajectory outcomes, agreement or clicks.
outcomes:
  judged_by: trajectory outcomes
  method: 'Simulated: 200 episodes of rsta at K=2, agent noisy, seed 2.'
  figures: {utility: 1.32, cvar: -0.12, completion: 0.93, match: 0.77, governance: 0.93, service_gain: 0.0, cost: 0.09,
      delay: 0.11, risk: 0.02, violations: 0.0, approvals: 0.0, interruptions: 0.52, side_effects: 0.06, clean_up: 0.06}
# Failures by stage, as `rsta why` counts them; or words.
attribution:
  unknown: 12
  candidate generation: 1
  inspection: 1
# The relative change in utility by rewrite, from `rsta robustness`; or words.
robustness:
  renamed: 0.0032
  numbered: -0.0064
  reordered: 0.0005
  reworded: 0.0127
  openai: 0.0
  openapi: 0.0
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
