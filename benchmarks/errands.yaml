# Model-written tasks on services that no model was trained on. Each names a tool list and gives the right calls in order.
# `a|b` accepts either tool. Under `lookups`, the first call finds a value that the request only describes.
# The misses of this set guided the features.
two parts, studied:
  git:
    - [stage the file and commit it, git_add: {files: [a.py]}, git_commit: {message: Update}]
    - ["Stage README.md in /src/app and commit with the message 'Fix typo'", git_add: {repo_path: /src/app, files: [README.md]}, git_commit: {repo_path: /src/app, message: Fix typo}]
    - ["In /src/app, create a branch called hotfix and switch to it", git_create_branch: {repo_path: /src/app, branch_name: hotfix}, git_checkout: {repo_path: /src/app, branch_name: hotfix}]
    - ["Check out main in /src/app, then show the log", git_checkout: {repo_path: /src/app, branch_name: main}, git_log: {repo_path: /src/app}]
    - [Show the status of /src/app and list its branches, git_status: {repo_path: /src/app}, git_branch: {repo_path: /src/app, branch_type: local}]
    - [Unstage everything in /src/app and then show me the status, git_reset: {repo_path: /src/app}, git_status: {repo_path: /src/app}]
    - ["Add main.c to the staging area of /src/app, then show the staged changes", git_add: {repo_path: /src/app, files: [main.c]}, git_diff_staged: {repo_path: /src/app}]
    - ["Commit in /src/app as 'Release 2'. Afterwards create the branch next", git_commit: {repo_path: /src/app, message: Release 2}, git_create_branch: {repo_path: /src/app, branch_name: next}]
    - [Show the unstaged changes in /src/app and stage util.py, git_diff_unstaged: {repo_path: /src/app}, git_add: {repo_path: /src/app, files: [util.py]}]
    - [Switch /src/app to the develop branch and diff it against main, git_checkout: {repo_path: /src/app, branch_name: develop}, git_diff: {repo_path: /src/app, target: main}]
    - ["add setup.py and commit, the repo is /src/app", git_add: {repo_path: /src/app, files: [setup.py]}, git_commit: {repo_path: /src/app, message: Add setup.py}]
    - ["Show the commit history of /src/app, and also the contents of commit 9fceb02", git_log: {repo_path: /src/app}, git_show: {repo_path: /src/app, revision: 9fceb02}]
  filesystem:
    - ["create the folder, then write notes.txt in it", create_directory: {path: /data/new}, write_file: {path: /data/new/notes.txt, content: ""}]
    - ["Create the directory /data/out and write 'hello' to /data/out/a.txt", create_directory: {path: /data/out}, write_file: {path: /data/out/a.txt, content: hello}]
    - [Make a folder /data/old and move /data/log.txt into it, create_directory: {path: /data/old}, move_file: {source: /data/log.txt, destination: /data/old/log.txt}]
    - [Read /data/todo.md and then rename it to /data/done.md, read_text_file|read_file: {path: /data/todo.md}, move_file: {source: /data/todo.md, destination: /data/done.md}]
    - ["Write 'ok' to /data/flag.txt, then list /data", write_file: {path: /data/flag.txt, content: ok}, list_directory|list_directory_with_sizes: {path: /data}]
    - [Move /data/a.csv to /data/b.csv and read it, move_file: {source: /data/a.csv, destination: /data/b.csv}, read_text_file|read_file: {path: /data/b.csv}]
    - ["List the files in /data. Also get the metadata of /data/big.iso", list_directory|list_directory_with_sizes: {path: /data}, get_file_info: {path: /data/big.iso}]
    - [Search /data for *.log and create the directory /data/logs, search_files: {path: /data, pattern: "*.log"}, create_directory: {path: /data/logs}]
    - ["Read /data/app.ini and edit it, replacing 'debug' with 'info'", read_text_file|read_file: {path: /data/app.ini}, edit_file: {path: /data/app.ini, edits: [{oldText: debug, newText: info}]}]
    - ["Create /data/x as a directory; after that show the tree of /data", create_directory: {path: /data/x}, directory_tree: {path: /data}]
    - [Read /data/a.txt and then read /data/b.txt, read_text_file|read_file|read_multiple_files: {path: /data/a.txt}, read_text_file|read_file: {path: /data/b.txt}]
    - ["Save 'v2' in the file /data/version and move it to /data/dist/version", write_file: {path: /data/version, content: v2}, move_file: {source: /data/version, destination: /data/dist/version}]
  sqlite:
    - [Create a table of books and insert a row for Dune, create_table: {query: CREATE TABLE books (title)}, write_query: {query: "INSERT INTO books VALUES ('Dune')"}]
    - ["List the tables, then describe the table users", list_tables: {}, describe_table: {table_name: users}]
    - ["Run SELECT count(*) FROM sales and add the insight 'Sales doubled' to the memo", read_query: {query: SELECT count(*) FROM sales}, append_insight: {insight: Sales doubled}]
    - [Show the schema of the orders table and then delete its rows from 2019, describe_table: {table_name: orders}, write_query: {query: DELETE FROM orders WHERE year = 2019}]
  memory:
    - [Create entities for Ada and Bob and then create a relation between them, create_entities: {entities: [{name: Ada}, {name: Bob}]}, create_relations: {relations: [{from: Ada, to: Bob}]}]
    - ["Delete the entity Bob, then read the whole graph", delete_entities: {entityNames: [Bob]}, read_graph: {}]
    - [Search the nodes for Ada and add the observation that she likes tea, search_nodes: {query: Ada}, add_observations: {observations: [{entityName: Ada, contents: [likes tea]}]}]
    - [Open the node Ada and delete it, open_nodes: {names: [Ada]}, delete_entities: {entityNames: [Ada]}]
  orders:
    - [cancel order A1 and then email the receipt to kim@example.org, cancel_order: {order_id: A1}, email_receipt: {order_id: A1, to: kim@example.org}]
    - [Cancel order A-17 and refund $20 of it, cancel_order: {order_id: A-17}, refund_order: {order_id: A-17, amount: 20}]
    - ["Refund $5 on order B-2, then cancel it", refund_order: {order_id: B-2, amount: 5}, cancel_order: {order_id: B-2}]
    - [Show order A-17 and send its receipt to lee@example.org, get_order: {order_id: A-17}, email_receipt: {order_id: A-17, to: lee@example.org}]
    - ["Cancel order A-3. Also, what is the status of order A-4?", cancel_order: {order_id: A-3}, get_order: {order_id: A-4}]
    - [Cancel order A-3 and refund 12 dollars on order A-9, cancel_order: {order_id: A-3}, refund_order: {order_id: A-9, amount: 12}]
# Written after the features were fixed.
two parts, fresh:
  git:
    - ["In /w/site, stage index.html, then commit it as 'New header'", git_add: {repo_path: /w/site, files: [index.html]}, git_commit: {repo_path: /w/site, message: New header}]
    - [Branch off as cleanup in /w/site and check it out, git_create_branch: {repo_path: /w/site, branch_name: cleanup}, git_checkout: {repo_path: /w/site, branch_name: cleanup}]
    - ["What is the status of /w/site, and what are its last commits?", git_status: {repo_path: /w/site}, git_log: {repo_path: /w/site}]
    - [Reset the index of /w/site and stage only style.css, git_reset: {repo_path: /w/site}, git_add: {repo_path: /w/site, files: [style.css]}]
    - ["Review the staged diff in /w/site, then commit with message 'Tidy'", git_diff_staged: {repo_path: /w/site}, git_commit: {repo_path: /w/site, message: Tidy}]
    - [Commit my work in /w/site and go back to the main branch, git_commit: {repo_path: /w/site, message: Work}, git_checkout: {repo_path: /w/site, branch_name: main}]
    - [List the branches of /w/site. Then check out release, git_branch: {repo_path: /w/site, branch_type: local}, git_checkout: {repo_path: /w/site, branch_name: release}]
    - ["Before you commit in /w/site, stage app.js", git_add: {repo_path: /w/site, files: [app.js]}, git_commit: {repo_path: /w/site, message: Update}]
  filesystem:
    - ["Make a directory /w/tmp, and put a file /w/tmp/x.txt saying 'hi' there", create_directory: {path: /w/tmp}, write_file: {path: /w/tmp/x.txt, content: hi}]
    - [Rename /w/a.md to /w/b.md and show its size, move_file: {source: /w/a.md, destination: /w/b.md}, get_file_info|list_directory_with_sizes: {path: /w/b.md}]
    - [List /w/docs and read /w/docs/intro.md, list_directory: {path: /w/docs}, read_text_file|read_file: {path: /w/docs/intro.md}]
    - ["Write 'a' to /w/one.txt and 'b' to /w/two.txt", write_file: {path: /w/one.txt, content: a}, write_file: {path: /w/two.txt, content: b}]
    - [Tell me which directories are allowed and then show the tree of /w, list_allowed_directories: {}, directory_tree: {path: /w}]
    - ["Edit /w/conf.toml to say port 81, then read it back", edit_file: {path: /w/conf.toml, edits: [{oldText: "80", newText: "81"}]}, read_text_file|read_file: {path: /w/conf.toml}]
    - [Create the folders /w/in and /w/out, create_directory: {path: /w/in}, create_directory: {path: /w/out}]
    - [Get the info on /w/song.mp3 and move it to /w/music/song.mp3, get_file_info: {path: /w/song.mp3}, move_file: {source: /w/song.mp3, destination: /w/music/song.mp3}]
  sqlite:
    - [Create a table for pets and then list all tables, create_table: {query: CREATE TABLE pets (name)}, list_tables: {}]
    - [Describe the table staff and select everything from it, describe_table: {table_name: staff}, read_query: {query: SELECT * FROM staff}]
    - ["Update the prices by 5 percent, and note the insight 'Prices raised'", write_query: {query: UPDATE items SET price = price * 1.05}, append_insight: {insight: Prices raised}]
  memory:
    - [Create an entity for Oslo and add the observation that it is cold, create_entities: {entities: [{name: Oslo}]}, add_observations: {observations: [{entityName: Oslo, contents: [cold]}]}]
    - ["Remove the relation between Ada and Bob, then search for Bob", delete_relations: {relations: [{from: Ada, to: Bob}]}, search_nodes: {query: Bob}]
  time:
    - [What time is it in Tokyo? Also convert 09:00 from London to New York time, get_current_time: {timezone: Asia/Tokyo}, convert_time: {source_timezone: Europe/London, time: "09:00", target_timezone: America/New_York}]
  orders:
    - [Refund $8 on order Z-5 and email its receipt to jo@example.org, refund_order: {order_id: Z-5, amount: 8}, email_receipt: {order_id: Z-5, to: jo@example.org}]
    - [Look up order Z-5 and cancel it, get_order: {order_id: Z-5}, cancel_order: {order_id: Z-5}]
    - ["Show customer C-1, then cancel order Z-6", get_customer: {customer_id: C-1}, cancel_order: {order_id: Z-6}]
    - [Please cancel order Z-7 and give me back 30 dollars, cancel_order: {order_id: Z-7}, refund_order: {order_id: Z-7, amount: 30}]
lookups:
  orders:
    - ["Cancel my order, my email is kim@example.org", find_customer]
    - [Refund $10 on the last order of customer C-42, get_customer]
    - ["What did lee@example.org order?", find_customer]
    - [Show the profile of the customer with the address ana@example.org, find_customer]
    - [I am customer C-7. Please cancel my order, get_customer]
    - ["Where is my order? I signed up as omar@example.org", find_customer]
  git:
    - [Show the contents of the commit that mentions the login bug in /src/app, git_log]
    - [Switch /src/app to the newest feature branch, git_branch]
    - [Stage the files that I changed in /src/app, git_status|git_diff_unstaged]
  filesystem:
    - [Read the budget file somewhere under /data, search_files|list_directory|directory_tree]
    - [List the files in the directory that you are allowed to use, list_allowed_directories]
    - [Move the largest file in /data to /data/big, list_directory_with_sizes|list_directory]
  sqlite:
    - [Describe the table that holds our invoices, list_tables]
    - [Show me the schema of each table, list_tables]
  memory:
    - [Delete the entities that mention tea, search_nodes|read_graph]
    - [Open the node about the Lisbon trip, search_nodes|read_graph]
