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
  mean_size: 17.5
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
  evidence: At K=1, utility is +0.90 [+0.70, +1.10] against the same steps in order of similarity.
# judged_by: trajectory outcomes, agreement or clicks.
outcomes:
  judged_by: trajectory outcomes
  method: 'Simulated: 80 episodes of rsta at K=1, agent noisy, seed 7.'
  figures: {utility: 1.38, cvar: 0.57, completion: 0.97, match: 0.87, governance: 0.97, service_gain: 0.0, cost: 0.06,
      delay: 0.22, risk: 0.0, violations: 0.0, approvals: 0.0, interruptions: 0.06, side_effects: 0.0, clean_up: 0.0}
# Failures by stage, as `rsta why` counts them; or words.
attribution:
  ranking: 1
  unknown: 1
# The relative change in utility by rewrite, from `rsta robustness`; or words.
robustness: Not measured on these wordings. Run `rsta robustness --world hardware`.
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
