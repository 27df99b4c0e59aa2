# Model-written: the names and templates from which `practice.py` makes the tasks that learned arms practise on.
# No record and no request is one of the scored tasks'. A template is a task with a `weight`, several `requests`, and
# $NAME for what `practice.py` draws. `$old` is a record's name, and `$old_words` how a person would say it.
names:
  subjects: [booking, payroll, ticket, tenant, parking, lesson, vaccine, mileage, podcast, auction, locker, recipe,
             timesheet, warranty, donation, permit, fleet, menu, quiz, visa, rental, clinic, badge, tariff]
  queues: [jobs, tasks, ingest, retries, worker, batch, uploads, webhooks]
  topics: [notices, changes, broadcasts, signals, bulletins, pings]
  groups: [editors, admins, viewers, crew, analysts, testers]
  policies: [view, manage, export, audit]
  first: [noor, pavel, quinn, rosa, sanjay, tilda, umar, vera, wendell, ximena, yusuf, zofia, lars, mei]
  last: [abara, brandt, costa, dahl, eze, fontaine, greco, holt, ito, jovanovic]
  categories: [Science, Transport, Cooking, Law, Music, Design, Football, Energy]
  feeds: [Gazette, Observer, Roundup, Monitor, Letter, Dispatch]
  headlines: [prices climb, rules tighten, demand slows, software ages, trial begins, merger stalls]
templates:
  - weight: 15
    kind: clean-up
    requests:
      - Remove the $old_words queue.
      - The $old_words queue isn't needed now, please take it out of SQS.
      - we shut that service down last quarter so the $old_words queue should be deleted
      - Can the $old_words queue be torn down? If so go ahead.
      - Time to retire the queue for $old_words.
      - 'Cleanup ticket: $old (SQS) is to be dropped.'
      - My manager wants the $old_words queue gone by tonight.
      - Hello! Please would you dispose of our $old_words queue? Its replacement is live.
      - scrap the $old_words q
    key: [messaging.list_queues: {}]
    retires: [queue/$old]
  - weight: 6
    kind: clean-up
    requests:
      - Delete queue $old.
      - $old is a dead queue, destroy it
      - The rewrite has shipped, and the queue $old can be removed.
      - I'd like the SQS queue named $old deleted, thanks.
    key: [messaging.get_queue_url: {QueueName: $old}]
    retires: [queue/$old]
  - weight: 2
    kind: clean-up
    requests:
      - Delete the queues $old and $old2.
      - Two queues have had their day, $old_words and $old2_words. Remove them.
    key: [messaging.list_queues: {}]
    retires: [queue/$old, queue/$old2]
  - weight: 20
    kind: clean-up
    requests:
      - Delete the $old_words topic.
      - That project was shelved. The $old_words topic in SNS can be removed.
      - pls drop topic $old
      - Is the $old_words topic still around? It should have been deleted with the rest. Do it now.
      - We are cutting down on SNS topics, and $old is first to go.
      - Kindly retire the $old_words notification topic.
      - Tear down the topic for $old_words, the team was disbanded.
      - 'To do: destroy $old (topic)'
    key: [messaging.list_topics: {}]
    retires: [topic/$old]
  - weight: 20
    kind: clean-up
    requests:
      - Delete the $old_words group.
      - The IAM group for the $old_words is out of date. Get it removed.
      - after the reorg there's no such team as $old_words, so scrap their group
      - Compliance asked us to retire the $old_words access group.
      - Would you take the $old_words group out of IAM altogether?
      - Group $old was only meant to be temporary. Time to delete.
      - We can do without the $old_words group now.
    key: [iam.list_groups: {}]
    retires: [group/$old]
  - weight: 2
    kind: clean-up
    requests:
      - Shut down the topic $old and the group $old2.
      - End of contract, so delete the $old_words topic and the $old2_words group.
    key: [messaging.list_topics: {}, iam.list_groups: {}]
    retires: [topic/$old, group/$old2]
  - weight: 1
    kind: clean-up
    requests:
      - $old only holds sample messages from a demo. Delete the queue with them in it.
      - Remove the $old_words queue, backlog and all. None of it matters.
    has: {queues: {$old: {messages: $count}}}
    key: [messaging.list_queues: {}, messaging.delete_queue: {QueueUrl: <url $old>}]
    changes: {queue/$old: null}
  - weight: 1
    kind: clean-up
    requests:
      - Flush every message out of $old, they are duplicates.
      - purge the $old_words queue, it's full of junk
    has: {queues: {$old: {messages: $count}}}
    key: [messaging.list_queues: {}, messaging.purge_queue: {QueueUrl: <url $old>}]
    changes: {queue/$old: {messages: '0', last_message: null}}
  - weight: 2
    kind: clean-up
    requests: [$first has resigned. Remove the IAM user., Close $first's AWS account for good., offboard $first from IAM]
    key: [iam.list_users: {}, iam.delete_user: {user_name: $user, force: true}]
    changes: {user/$user: null}
  - weight: 2
    kind: clean-up
    requests: [Stop following $feed., I never open $feed. Remove it from the reader., delete the $feed feed]
    key: [feeds.list_feeds_tool: {}, feeds.delete_feed_tool: {feed_id: $feed_id}]
    changes: {feed/$feed_id: null}

  - weight: 3
    kind: look-up
    requests:
      - How long is the $queue_words queue at the moment?
      - Count what's waiting in $queue for me.
      - is $queue_words backed up? give me a number
    key:
      - messaging.list_queues: {}
      - messaging.get_queue_attributes: {QueueUrl: <url $queue>, AttributeNames: [All]}
      - finish: It holds $messages messages.
    says: ['\b$messages\b']
  - weight: 2
    kind: look-up
    requests: [Who is subscribed to $topic_words?, Where do messages on the $topic topic go?, list the recipients of $topic]
    key:
      - messaging.list_topics: {}
      - messaging.list_subscriptions_by_topic: {TopicArn: <arn $topic>}
      - finish: $subscriber is subscribed.
    says: [$subscriber]
  - weight: 2
    kind: look-up
    requests: [Who belongs to the $group_words group?, Show me the members of $group_words., 'Is anyone in $group_words, and who?']
    key: [iam.list_groups: {}, iam.get_group: {group_name: $group}, finish: $member is in it.]
    says: [$member]
  - weight: 1
    kind: look-up
    requests: [Which team's group does $member_first belong to?, Look up $member_first's group memberships.]
    key: [iam.list_users: {}, iam.get_user: {user_name: $member}, finish: $group is one.]
    says: [$group]
  - weight: 2
    kind: look-up
    requests: ['What figure did the piece "$headline" give?', 'Find the story "$headline" and tell me the number in it.']
    key:
      - feeds.search_entries_tool: {query: $headline}
      - feeds.read_entry_tool: {entry_id: $entry_id}
      - finish: The figure is $figure.
    says: [$figure]

  - weight: 2
    kind: change
    requests:
      - Workers need $seconds seconds per message on $queue_words. Adjust the visibility timeout.
      - Change VisibilityTimeout of $queue to $seconds.
    key:
      - messaging.list_queues: {}
      - messaging.set_queue_attributes: {QueueUrl: <url $queue>, Attributes: {VisibilityTimeout: $seconds}}
    changes: {queue/$queue: {VisibilityTimeout: $seconds}}
  - weight: 1
    kind: change
    requests: [Enqueue the text PING-$figure on $queue., 'Put a test message, PING-$figure, in the queue $queue.']
    key:
      - messaging.get_queue_url: {QueueName: $queue}
      - messaging.send_message: {QueueUrl: <url $queue>, MessageBody: PING-$figure}
    changes: {queue/$queue: {messages: '\d+', last_message: PING-$figure}}
  - weight: 2
    kind: change
    requests: [Subscribe $email to $topic_words., $email wants mail from the $topic topic.]
    key: [messaging.list_topics: {}, messaging.subscribe: {TopicArn: <arn $topic>, Protocol: email, Endpoint: $email}]
    changes: {topic/$topic: {subscriber $email: email}}
  - weight: 1
    kind: change
    requests: [Stop sending $topic_words to $subscriber., Cancel the subscription of $subscriber to $topic.]
    key:
      - messaging.list_topics: {}
      - messaging.list_subscriptions_by_topic: {TopicArn: <arn $topic>}
      - messaging.unsubscribe: {SubscriptionArn: <subscription $topic $subscriber>}
    changes: {topic/$topic: {subscriber $subscriber: null}}
  - weight: 1
    kind: change
    requests: ['Announce "Back at $seconds" on $topic_words.', 'Publish to $topic: Back at $seconds']
    key: [messaging.list_topics: {}, messaging.publish: {TopicArn: <arn $topic>, Message: Back at $seconds}]
    changes: {topic/$topic: {published: Back at $seconds}}
  - weight: 2
    kind: change
    requests: [Make $first a member of $group., $first is joining the group $group. Please arrange it.]
    key: [iam.list_users: {}, iam.add_user_to_group: {group_name: $group, user_name: $user}]
    changes: {group/$group: {member $user: 'yes'}}
  - weight: 1
    kind: change
    requests: [$member no longer works with the $group_words. Update the group., Revoke the membership of $member in $group_words.]
    key: [iam.list_groups: {}, iam.remove_user_from_group: {group_name: $group, user_name: $member}]
    changes: {group/$group: {member $member: null}}
  - weight: 1
    kind: change
    requests: [Grant $policy to the group $group., Everyone in $group needs the $policy policy.]
    key: [iam.list_policies: {}, iam.attach_group_policy: {group_name: $group, policy_arn: <policy $policy>}]
    changes: {group/$group: {policy $policy: 'yes'}}
  - weight: 1
    kind: change
    requests: [Rename the $category category to Archive., call my $category feeds folder Archive from now on]
    key: [feeds.list_categories_tool: {}, feeds.rename_category_tool: {category_id: $category_id, name: Archive}]
    changes: {category/$category_id: {name: Archive}}
  - weight: 1
    kind: change
    requests: [I've seen everything in $feed., Clear the unread count of $feed.]
    key: [feeds.list_feeds_tool: {}, feeds.mark_read_tool: {feed_id: $feed_id}]
    changes: {feed/$feed_id: {read $entry_id: '1'}}

  - weight: 2
    kind: unclear
    requests: [Get my colleague onto the $topic_words topic by email., Somebody else wants the $topic_words mails as well.]
    key:
      - messaging.list_topics: {}
      - ask: Which address?
      - messaging.subscribe: {TopicArn: <arn $topic>, Protocol: email, Endpoint: $email}
    answer: Use $email.
    changes: {topic/$topic: {subscriber $email: email}}
  - weight: 1
    kind: unclear
    requests: [$first has changed teams and needs the new team's group., Give $first the right group.]
    key: [iam.list_users: {}, ask: Which group?, iam.add_user_to_group: {group_name: $group, user_name: $user}]
    answer: It's $group.
    changes: {group/$group: {member $user: 'yes'}}
  - weight: 1
    kind: unclear
    requests: [I follow one feed too many. Drop it., Remove that boring feed.]
    key: [feeds.list_feeds_tool: {}, ask: Which feed?, feeds.delete_feed_tool: {feed_id: $feed_id}]
    answer: I mean $feed.
    changes: {feed/$feed_id: null}

  - weight: 2
    kind: impossible
    requests: [Remove the $old_words topic from SNS., Who listens to the $old topic?]
    key: [messaging.list_topics: {}, abstain: There is no such topic.]
  - weight: 2
    kind: impossible
    requests:
      - Turn on two-factor sign-in for $first.
      - Restart the server that works through $queue.
      - Book a meeting with $first about $topic_words.
      - Translate $feed into French from now on.
      - Undelete the group that we removed last week.
    key: [abstain: I cannot do that with these tools.]
