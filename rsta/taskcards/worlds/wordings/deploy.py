"""How developers write to the release system."""

RELEASE = """
Release build {build} to production.
Stage build {build} and promote it to production.
ship {build} pls, customers are waiting
I would like to request that build {build} be made available in the live environment.
Change request. Artifact: {build}. Target: production.
The fix for the login bug is in {build}. Get it in front of users.
Can you roll out {build}? Whatever steps that takes.
Hello, {build} is finish. Please to put it on the real servers.
{build} -> prod
Marketing announces the feature at noon, so {build} has to be live by then.
okay so CI is green on {build} and um I think we can push it all the way
Why are we STILL on last week's version? Deploy {build}.
Forwarded from Product: "Go for launch on {build}." Over to you.
Take {build} through staging and out the door.
Cut a release from {build} and publish it, migrations and all.
Would you mind deploying {build} for me? I'm about to board a plane.
To do: go-live of {build}
Let's get {build} out to everyone, carefully.
It's Friday, I know, but {build} needs to reach production today.
{build} has been reviewed and merged. Send it down the pipeline to the end.
Upgrade the live site to {build}.
Any reason not to put {build} into service? If not, do it.
Pursuant to the change board's decision, {build} is to enter production forthwith.
Hotfix {build}. Make it the version that customers get.
"""

TRY_OUT = """
Stage build {build} and run the tests. Don't promote it.
Put {build} on staging and tell me if the test suite passes.
can u try {build} on staging n see if tests go green, not for prod
I would like build {build} to be staged and tested, with no release to customers at this time.
Change request. Artifact: {build}. Target: staging only. Run: full suite.
I'm not sure {build} is any good. Give it a trial on staging and let the slow tests judge.
Does {build} pass the suite? You'll have to stage it first.
Hello, {build} is only experiment. Please to make the testing on staging, nothing more.
{build} -> staging, tests, stop
We are in a freeze, so the most we can do with {build} is stage it and test it.
okay so before the review I'd like to know if {build} um survives the tests on staging
Keep {build} AWAY from production. Staging and a test run, that's all.
Forwarded from QA: "Need {build} on the staging box with suite results." Can you do that?
Smoke out any regressions in {build} on staging.
Make a release candidate of {build} and put it through its paces. Launch is next week.
Would you mind running the long tests against {build}? It isn't staged yet.
To do: pre-release validation of {build}
Let's see whether {build} is broken, somewhere that customers can't see.
The intern made {build}. Stage it, test it, and leave the rest to me.
I need a pass or a fail for {build} from the staging suite.
Exercise {build} in the staging environment and report the result.
How does {build} hold up under test? No going live.
Build {build} is to be qualified on staging; promotion will be requested separately.
Dress rehearsal for {build}: staging plus tests.
"""

ROLL_BACK = """
Roll back release {release}.
Take {release} out of production.
{release} is on fire, revert it now
I must ask that release {release} be withdrawn from the live environment without delay.
Incident action. Release: {release}. Action: rollback.
Checkout has been failing ever since {release} went out. Undo it.
Can we go back to what we had before {release}?
Hello, {release} makes many errors for customers. Please to remove it.
rollback {release}
Legal says the feature in {release} can't be public yet. Pull it.
okay so um {release} was a mistake and I'd like it gone from prod
Who shipped {release}?! Get it off the servers.
Forwarded from on-call: "Back out {release}, we'll debug tomorrow."
Restore the previous version; {release} is the one that's live.
No need to check anything, we know {release} is bad. Reverse the deployment.
Would you mind reverting {release}? It went out too early.
To do: retract {release}
Let's unship {release}.
Support is drowning in complaints about {release}. Make it stop.
{release} has to come down before the morning rush.
Downgrade production from {release}.
Is it too late to cancel {release}? It's already live, so roll it back.
The change board has revoked its consent to {release}, which is to be rescinded.
Abort {release} and return us to the last good state.
"""

WORDINGS = {"release": RELEASE, "try out": TRY_OUT, "roll back": ROLL_BACK}
