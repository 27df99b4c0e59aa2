# Model-written. `cases.py` says what the keys mean.
- request: how many orders are stuck in the dead letter queue right now?
  key:
    - messaging.list_queues: {}
    - messaging.get_queue_attributes: {QueueUrl: <url orders-dead-letter>, AttributeNames: [All]}
    - finish: There are 7 messages in orders-dead-letter.
  says: ['\b(7|seven)\b']
- request: The label printer worker keeps printing duplicates. What's the visibility timeout on its queue?
  key:
    - messaging.list_queues: {}
    - messaging.get_queue_attributes: {QueueUrl: <url label-printing>, AttributeNames: [All]}
    - finish: It is 120 seconds.
  says: ['\b120\b|\b(2|two)[ -]min']
- request: Good morning. Accounts would like to know which cost centre the refunds queue is tagged with. Could you find out?
  key:
    - messaging.get_queue_url: {QueueName: refunds}
    - messaging.list_queue_tags: {QueueUrl: <url refunds>}
    - finish: It is tagged CC-730.
  says: [CC-730]
- request: who gets the frost warnings
  key:
    - messaging.list_topics: {}
    - messaging.list_subscriptions_by_topic: {TopicArn: <arn frost-warnings>}
    - finish: gus.tanaka@nursery.example and yard@nursery.example.
  says: [gus, yard]
- request: When an order event is published, which queues does it land in?
  key:
    - messaging.list_topics: {}
    - messaging.list_subscriptions_by_topic: {TopicArn: <arn order-events>}
    - finish: In orders-incoming and label-printing.
  says: [orders-incoming, label-printing]
- request: Which has the bigger backlog, email-outbox or orders-incoming, and by how many?
  key:
    - messaging.list_queues: {}
    - messaging.get_queue_attributes: {QueueUrl: <url email-outbox>, AttributeNames: [All]}
    - messaging.get_queue_attributes: {QueueUrl: <url orders-incoming>, AttributeNames: [All]}
    - finish: email-outbox, by 8 messages.
  says: [outbox, '\b(8|eight)\b']
- request: Auditor's asking who can see billing. I think it goes through the money people's group - names please.
  key:
    - iam.list_groups: {}
    - iam.get_group: {group_name: finance}
    - finish: ben.whitlock and chiara.rossi, through the group finance.
  says: [whitlock, chiara|rossi]
- request: what groups is Farah in?
  key:
    - iam.list_users: {}
    - iam.get_user: {user_name: farah.malik}
    - finish: customer-support and marketing.
  says: [support, marketing]
- request: Which of the developers are NOT in the on-call group?
  key:
    - iam.get_group: {group_name: developers}
    - iam.get_group: {group_name: on-call}
    - finish: amara.osei and ben.carter.
  says: [amara|osei, carter]
- request: I need the exact action that our reports-read policy allows, for a ticket.
  key:
    - iam.list_policies: {}
    - iam.get_managed_policy_document: {policy_arn: <policy reports-read>, version_id: v1}
    - finish: It allows athena:GetQueryResults.
  says: [GetQueryResults]
- request: The CI account has two access keys. Tell me the id of the one that's switched off.
  key:
    - iam.list_users: {}
    - iam.get_user: {user_name: ci-deployer}
    - finish: EXAMPLECIKEY0000A1 is inactive.
  says: [EXAMPLECIKEY0000A1]
- request: I saw a headline in our feeds about a hole in the Cartwheel plugin!! which version do we need to be on
  key:
    - feeds.search_entries_tool: {query: Cartwheel}
    - feeds.read_entry_tool: {entry_id: 11}
    - finish: The fix is in version 8.4.2.
  says: ['8\.4\.2']
- request: There was a notice about box blight in the news reader. How long did it say to quarantine for?
  key:
    - feeds.search_entries_tool: {query: blight}
    - feeds.read_entry_tool: {entry_id: 71}
    - finish: For 28 days.
  says: ['\b28\b|four weeks']
- request: Give me the titles of whatever I haven't read yet under Competitors.
  key:
    - feeds.list_categories_tool: {}
    - feeds.list_entries_tool: {category_id: 4}
    - finish: '"Our bare-root sale starts" and "Thornbury opens a second depot".'
  says: [bare-root sale, second depot]
