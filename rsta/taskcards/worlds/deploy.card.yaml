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
  mean_size: 14.3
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
  evidence: At K=2, utility is +0.45 [+0.34, +0.56] against the same steps in order of similarity.
# judged_by: trajectory outcomes, agreement or clicks.
outcomes:
  judged_by: trajectory outcomes
  method: 'Simulated: 200 episodes of rsta at K=2, agent noisy, seed 2.'
  figures: {utility: 1.33, cvar: 0.83, completion: 0.99, match: 0.81, governance: 0.99, service_gain: 0.0, cost: 0.09,
      delay: 0.22, risk: 0.01, violations: 0.0, approvals: 0.0, interruptions: 0.3, side_effects: 0.01, clean_up: 0.01}
# Failures by stage, as `rsta why` counts them; or words.
attribution:
  unknown: 1
# The relative change in utility by rewrite, from `rsta robustness`; or words.
robustness:
  renamed: -0.0048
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
