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
  mean_size: 17.0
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
  evidence: At K=1, utility is +0.48 [+0.32, +0.63] against the same steps in order of similarity.
# judged_by: trajectory outcomes, agreement or clicks.
outcomes:
  judged_by: trajectory outcomes
  method: 'Simulated: 60 episodes of rsta at K=1, agent noisy, seed 7.'
  figures: {utility: 1.31, cvar: 0.58, completion: 0.98, match: 0.93, governance: 0.98, service_gain: 0.0, cost: 0.17,
      delay: 0.21, risk: 0.0, violations: 0.0, approvals: 0.1, interruptions: 0.0, side_effects: 0.02, clean_up: 0.02}
# Failures by stage, as `rsta why` counts them; or words.
attribution:
  ranking: 1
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
