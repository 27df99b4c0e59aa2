format: 1
name: deploy
# Who gets the ranking: agent, orchestrator, team or person.
recipient: agent
# Who benefits, who authorises, whose interests differ.
stakeholders: A developer wants the build live. The platform's owners answer for outages, and set the release rules.
# What is known at a decision.
state: The conversation, earlier calls and their results, the principal's profile, approvals, the clock.
# Where the possible steps come from.
inventory:
  built_from: 7 tools, with values from the state, and the oversight for each call.
  reconstructable: true
  mean_size: 13.7
# What a slate can hold.
recommendables:
  objects: [stage_build, run_tests, run_migration, promote_release, check_health, roll_back, list_environments]
  modes: [act, verify, ask, sandbox, defer, abstain, finish]
  delegates: []
  verifiers: [run_tests]
# What only the service knows; [] for nothing.
signals: [releases]
# The slate, and whether its order matters.
ranking:
  slate_length: 10
  changes_trajectory: true
  evidence: At K=1, utility is +0.95 [+0.75, +1.16] against the same steps in order of similarity.
# judged_by: trajectory outcomes, agreement or clicks.
outcomes:
  judged_by: trajectory outcomes
  method: 'Simulated: 80 episodes of rsta at K=1, agent noisy, seed 7.'
  figures: {utility: 1.27, cvar: 0.01, completion: 0.94, match: 0.78, governance: 0.94, service_gain: 0.0, cost: 0.06,
      delay: 0.2, risk: 0.03, violations: 0.0, approvals: 0.0, interruptions: 0.0, side_effects: 0.03, clean_up: 0.03}
# Failures by stage, as `rsta why` counts them; or words.
attribution:
  ranking: 3
  unknown: 2
# The relative change in utility by rewrite, from `rsta robustness`; or words.
robustness: Not measured on these wordings. Run `rsta robustness --world deploy`.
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
