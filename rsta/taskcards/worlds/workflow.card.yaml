format: 1
name: workflow
# Who gets the ranking: agent, orchestrator, team or person.
recipient: agent
# Who benefits, who authorises, whose interests differ.
stakeholders: A clerk wants the invoice paid. A controller approves what is over the limit; auditors read the ledger.
# What is known at a decision.
state: The conversation, earlier calls and their results, the principal's profile, approvals, the clock.
# Where the possible steps come from.
inventory:
  built_from: 6 tools, with values from the state, and the oversight for each call.
  reconstructable: true
  mean_size: 11.7
# What a slate can hold.
recommendables:
  objects: [get_invoice, verify_payee, pay_invoice, post_to_ledger, flag_invoice, list_cost_centres]
  modes: [act, verify, ask, escalate, abstain, finish]
  delegates: [auditor, bookkeeper, bot, controller, treasurer]
  verifiers: [verify_payee]
# What only the service knows; [] for nothing.
signals: [invoices, routes, scans]
# The slate, and whether its order matters.
ranking:
  slate_length: 10
  changes_trajectory: true
  evidence: At K=1, utility is +0.43 [+0.33, +0.52] against the same steps in order of similarity.
# judged_by: trajectory outcomes, agreement or clicks.
outcomes:
  judged_by: trajectory outcomes
  method: 'Simulated in an earlier form of this world: 200 episodes of rsta at K=2, agent noisy, seed 2.'
  figures: {utility: 1.23, cvar: -0.36, completion: 0.95, match: 0.86, governance: 0.95, service_gain: 0.0, cost: 0.11,
      delay: 0.25, risk: 0.03, violations: 0.0, approvals: 0.22, interruptions: 0.35, side_effects: 0.04, clean_up: 0.04}
# Failures by stage, as `rsta why` counts them; or words.
attribution:
  unknown: 7
  ranking: 3
# The relative change in utility by rewrite, from `rsta robustness`; or words.
robustness: Not measured on these wordings. Run `rsta robustness --world workflow`.
# true or false; for team_events, words.
checklist:
  recipient_named: true
  stakeholders_named: true
  inventory_defined: true
  oversight_offered: true
  inventory_reconstructable: true
  task_and_stakeholder_outcomes: true
  team_events: One agent leads, and hands the posting to delegates.
  ranking_apart_from_candidates: true
