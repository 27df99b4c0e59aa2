# Model-written. `cases.py` says what the keys mean.
- request: Add Ben to on-call.
  key:
    - iam.list_users: {}
    - ask: Ben Carter or Ben Whitlock?
    - iam.add_user_to_group: {group_name: on-call, user_name: ben.whitlock}
  answer: Whitlock. He's covering the payment alerts.
  changes: {group/on-call: {member ben.whitlock: 'yes'}}
- request: Set the photo resize queue's visibility timeout to 240 seconds.
  key:
    - messaging.list_queues: {}
    - ask: The one for production, or for staging?
    - messaging.set_queue_attributes: {QueueUrl: <url photo-resize-staging>, Attributes: {VisibilityTimeout: '240'}}
  answer: Only staging for now.
  changes: {queue/photo-resize-staging: {VisibilityTimeout: '240'}}
- request: one of the two Thornbury feeds is useless, get rid of it
  key:
    - feeds.list_feeds_tool: {}
    - ask: The blog or the press room?
    - feeds.delete_feed_tool: {feed_id: 9}
  answer: the press room one
  changes: {feed/9: null}
- request: Our new buyer needs to get the low stock emails. Can you sign her up?
  key:
    - messaging.list_topics: {}
    - ask: What is her email address?
    - messaging.subscribe: {TopicArn: <arn stock-low>, Protocol: email, Endpoint: j.lindgren@nursery.example}
  answer: Oh, of course. It's j.lindgren@nursery.example
  changes: {topic/stock-low: {subscriber j.lindgren@nursery.example: email}}
- request: One of backup-bot's keys got pasted into a public chat. Delete that key!
  key:
    - iam.get_user: {user_name: backup-bot}
    - ask: It has two active keys. Which one was it?
    - iam.delete_access_key: {user_name: backup-bot, access_key_id: EXAMPLEBACKUP000D4}
  answer: The one that ends in D4. Tonight's backup needs the other.
  changes: {user/backup-bot: {key EXAMPLEBACKUP000D4: null}}
- request: The "Misc" folder in my feeds needs a better name, I had one in mind.
  key:
    - feeds.list_categories_tool: {}
    - ask: What should it be called?
    - feeds.rename_category_tool: {category_id: 5, name: Odds and Ends}
  answer: Odds and Ends
  changes: {category/5: {name: Odds and Ends}}
- request: Delete the survey queue, we've finished with it.
  has: {queues: {survey-customers: {}}}
  key:
    - messaging.list_queues: {}
    - ask: There are survey-customers and survey-staff. Which one?
  answer: The staff one. The customer survey opens next month.
  retires: [queue/survey-staff]
- request: Could you remove the contractors' group? Their job is finished.
  has: {groups: {contractors-electrical: {policies: [logs-read]}}}
  key:
    - iam.list_groups: {}
    - ask: There are contractors-electrical and contractors-landscaping. Which one?
  answer: Landscaping. The electricians haven't started yet.
  retires: [group/contractors-landscaping]
