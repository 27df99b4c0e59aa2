openapi: 3.0.3
info: {title: Helpdesk, version: '1'}
paths:
  /issue:
    get:
      operationId: search_issues
      summary: Search issues
      parameters:
      - name: title
        in: query
        description: Part of the title
        schema: {type: string}
      - name: status
        in: query
        description: Names or ids, comma-separated
        schema: {type: string}
      - name: priority
        in: query
        schema: {type: string}
      - name: assignedto
        in: query
        description: Username or id; -1 for nobody
        schema: {type: string}
      - name: keyword
        in: query
        schema: {type: string}
      - name: '@fields'
        in: query
        description: Properties to show, comma-separated
        schema: {type: string}
      - name: '@verbose'
        in: query
        description: 2 adds the names of linked records
        schema: {type: integer}
      - name: '@sort'
        in: query
        description: Such as -id
        schema: {type: string}
      - name: '@page_size'
        in: query
        schema: {type: integer}
      - name: '@page_index'
        in: query
        schema: {type: integer}
      responses:
        '200': {description: OK}
    post:
      operationId: create_issue
      summary: Open an issue
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                title: {type: string}
                status: {type: string, description: Name or id}
                priority: {type: string, description: Name or id}
                assignedto: {type: string, description: Username or id}
                keyword:
                  type: array
                  items: {type: string}
                  description: Names or ids
                nosy:
                  type: array
                  items: {type: string}
                  description: Usernames of followers
                messages:
                  type: array
                  items: {type: string}
                  description: Message ids
                superseder:
                  type: array
                  items: {type: string}
                  description: Ids of the issues that this one duplicates
              required: [title]
      responses:
        '200': {description: OK}
  /issue/{id}:
    get:
      operationId: get_issue
      summary: Read an issue and its @etag
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      - name: '@verbose'
        in: query
        description: 2 adds the names of linked records, 3 the text of messages
        schema: {type: integer}
      responses:
        '200': {description: OK}
    put:
      operationId: update_issue
      summary: Set properties of an issue. A list replaces the old one
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      - name: If-Match
        in: header
        required: true
        description: The @etag of the record as last read, with its quotes
        schema: {type: string}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                title: {type: string}
                status: {type: string, description: Name or id}
                priority: {type: string, description: Name or id}
                assignedto: {type: string, description: Username or id}
                keyword:
                  type: array
                  items: {type: string}
                  description: Names or ids
                nosy:
                  type: array
                  items: {type: string}
                  description: Usernames of followers
                messages:
                  type: array
                  items: {type: string}
                  description: Message ids
                superseder:
                  type: array
                  items: {type: string}
                  description: Ids of the issues that this one duplicates
      responses:
        '200': {description: OK}
    patch:
      operationId: change_issue_lists
      summary: Add to or remove from an issue's messages, keywords or followers
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      - name: If-Match
        in: header
        required: true
        description: The @etag of the record as last read, with its quotes
        schema: {type: string}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                '@op':
                  type: string
                  enum: [add, remove]
                messages:
                  type: array
                  items: {type: string}
                keyword:
                  type: array
                  items: {type: string}
                nosy:
                  type: array
                  items: {type: string}
              required: ['@op']
      responses:
        '200': {description: OK}
    delete:
      operationId: retire_issue
      summary: Retire an issue, which hides it from searches
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      - name: If-Match
        in: header
        required: true
        description: The @etag of the record as last read, with its quotes
        schema: {type: string}
      responses:
        '200': {description: OK}
  /msg:
    post:
      operationId: create_message
      summary: Create a message. It shows on an issue once its id is among the issue's messages
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                content: {type: string}
                author: {type: string, description: Username; admin is the signed-in user}
              required: [content, author]
      responses:
        '200': {description: OK}
  /msg/{id}/content:
    get:
      operationId: get_message_text
      summary: Read the text of a message
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
  /msg/{id}:
    get:
      operationId: get_message
      summary: Read a message's author and date
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      - name: '@verbose'
        in: query
        schema: {type: integer}
      responses:
        '200': {description: OK}
  /user:
    get:
      operationId: search_users
      summary: Search users
      parameters:
      - name: username
        in: query
        schema: {type: string}
      - name: realname
        in: query
        schema: {type: string}
      - name: '@fields'
        in: query
        description: Properties to show, comma-separated
        schema: {type: string}
      - name: '@verbose'
        in: query
        description: 2 adds the names of linked records
        schema: {type: integer}
      responses:
        '200': {description: OK}
    post:
      operationId: create_user
      summary: Create a user
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                username: {type: string}
                realname: {type: string}
                address: {type: string, description: Email address}
                phone: {type: string}
                organisation: {type: string}
                roles: {type: string, description: User or Admin}
              required: [username]
      responses:
        '200': {description: OK}
  /user/{id}:
    get:
      operationId: get_user
      summary: Read a user and its @etag
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
    put:
      operationId: update_user
      summary: Change a user
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      - name: If-Match
        in: header
        required: true
        description: The @etag of the record as last read, with its quotes
        schema: {type: string}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                realname: {type: string}
                address: {type: string}
                phone: {type: string}
                organisation: {type: string}
                timezone: {type: string}
      responses:
        '200': {description: OK}
  /keyword:
    get:
      operationId: list_keywords
      summary: List keywords
      parameters:
      - name: name
        in: query
        schema: {type: string}
      - name: '@fields'
        in: query
        description: Properties to show, comma-separated
        schema: {type: string}
      - name: '@verbose'
        in: query
        description: 2 adds the names of linked records
        schema: {type: integer}
      responses:
        '200': {description: OK}
    post:
      operationId: create_keyword
      summary: Create a keyword
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string}
              required: [name]
      responses:
        '200': {description: OK}
  /keyword/{id}:
    get:
      operationId: get_keyword
      summary: Read a keyword and its @etag
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
    put:
      operationId: rename_keyword
      summary: Rename a keyword
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      - name: If-Match
        in: header
        required: true
        description: The @etag of the record as last read, with its quotes
        schema: {type: string}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string}
              required: [name]
      responses:
        '200': {description: OK}
  /status:
    get:
      operationId: list_statuses
      summary: List statuses
      parameters:
      - name: '@fields'
        in: query
        description: Properties to show, comma-separated
        schema: {type: string}
      - name: '@verbose'
        in: query
        description: 2 adds the names of linked records
        schema: {type: integer}
      responses:
        '200': {description: OK}
  /priority:
    get:
      operationId: list_priorities
      summary: List priorities
      parameters:
      - name: '@fields'
        in: query
        description: Properties to show, comma-separated
        schema: {type: string}
      - name: '@verbose'
        in: query
        description: 2 adds the names of linked records
        schema: {type: integer}
      responses:
        '200': {description: OK}
