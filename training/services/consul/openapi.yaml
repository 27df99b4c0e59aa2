openapi: 3.0.3
info: {title: Consul, version: '1.7'}
paths:
  /kv/:
    get:
      operationId: listKeys
      summary: List the names of all keys in the key-value store
      parameters:
      - name: keys
        in: query
        schema: {type: boolean}
        required: true
        description: Must be true
      responses:
        '200': {description: OK}
  /kv/{key}:
    get:
      operationId: readKey
      summary: Read a key. Values are in base64 unless raw is set
      parameters:
      - name: key
        in: path
        schema: {type: string}
        required: true
        description: Such as prod.api.rate_limit
      - name: raw
        in: query
        schema: {type: boolean}
        description: Give only the plain value
      - name: recurse
        in: query
        schema: {type: boolean}
        description: Read all keys with this prefix
      responses:
        '200': {description: OK}
    put:
      operationId: putKey
      summary: Create or update a key. The body is its value, as JSON
      parameters:
      - name: key
        in: path
        schema: {type: string}
        required: true
        description: Such as prod.api.rate_limit
      - name: cas
        in: query
        schema: {type: integer}
        description: Write only at this ModifyIndex; 0 only creates
      requestBody:
        required: true
        content:
          application/json:
            schema:
              description: The value
              anyOf:
              - {type: number}
              - {type: boolean}
              - {type: string}
              - {type: object}
      responses:
        '200': {description: OK}
    delete:
      operationId: deleteKey
      summary: Delete a key
      parameters:
      - name: key
        in: path
        schema: {type: string}
        required: true
        description: Such as prod.api.rate_limit
      - name: recurse
        in: query
        schema: {type: boolean}
        description: Delete all keys with this prefix
      responses:
        '200': {description: OK}
  /catalog/services:
    get:
      operationId: listServices
      summary: List the names of services with their tags
      responses:
        '200': {description: OK}
  /catalog/nodes:
    get:
      operationId: listNodes
      summary: List the nodes of the datacenter
      responses:
        '200': {description: OK}
  /catalog/service/{service}:
    get:
      operationId: listServiceInstances
      summary: List the instances of a service with their ports and tags
      parameters:
      - name: service
        in: path
        schema: {type: string}
        required: true
        description: The name of a service
      - name: tag
        in: query
        schema: {type: string}
      responses:
        '200': {description: OK}
  /health/checks/{service}:
    get:
      operationId: listServiceChecks
      summary: List the health checks of a service
      parameters:
      - name: service
        in: path
        schema: {type: string}
        required: true
        description: The name of a service
      responses:
        '200': {description: OK}
  /health/state/{state}:
    get:
      operationId: listChecksInState
      summary: List the health checks in a state
      parameters:
      - name: state
        in: path
        schema: {type: string}
        required: true
        description: passing, warning, critical or any
      responses:
        '200': {description: OK}
  /agent/service/{service_id}:
    get:
      operationId: getServiceInstance
      summary: Get the definition of one instance
      parameters:
      - name: service_id
        in: path
        schema: {type: string}
        required: true
        description: The ID of one instance
      responses:
        '200': {description: OK}
  /agent/service/register:
    put:
      operationId: registerService
      summary: Register a service instance, or replace the one with this ID
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Name]
              properties:
                Name: {type: string}
                ID: {type: string}
                Port: {type: integer}
                Tags:
                  type: array
                  items: {type: string}
                Meta:
                  type: object
                  additionalProperties: {type: string}
      responses:
        '200': {description: OK}
  /agent/service/deregister/{service_id}:
    put:
      operationId: deregisterService
      summary: Remove a service instance and its checks
      parameters:
      - name: service_id
        in: path
        schema: {type: string}
        required: true
        description: The ID of one instance
      responses:
        '200': {description: OK}
  /agent/service/maintenance/{service_id}:
    put:
      operationId: setServiceMaintenance
      summary: Put an instance in or out of maintenance mode, in which it gets no traffic
      parameters:
      - name: service_id
        in: path
        schema: {type: string}
        required: true
        description: The ID of one instance
      - name: enable
        in: query
        schema: {type: boolean}
        required: true
      - name: reason
        in: query
        schema: {type: string}
      responses:
        '200': {description: OK}
  /agent/check/register:
    put:
      operationId: registerCheck
      summary: Add a check that turns critical unless it is updated within its TTL
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Name, TTL]
              properties:
                Name: {type: string}
                ID: {type: string}
                TTL: {type: string}
                ServiceID: {type: string}
                Notes: {type: string}
                Status:
                  type: string
                  enum: [passing, warning, critical]
      responses:
        '200': {description: OK}
  /agent/check/update/{check_id}:
    put:
      operationId: updateCheck
      summary: Set the status and output of a TTL check
      parameters:
      - name: check_id
        in: path
        schema: {type: string}
        required: true
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Status]
              properties:
                Status:
                  type: string
                  enum: [passing, warning, critical]
                Output: {type: string}
      responses:
        '200': {description: OK}
  /agent/check/deregister/{check_id}:
    put:
      operationId: deregisterCheck
      summary: Remove a health check
      parameters:
      - name: check_id
        in: path
        schema: {type: string}
        required: true
      responses:
        '200': {description: OK}
  /session/list:
    get:
      operationId: listSessions
      summary: List the active sessions, which hold locks
      responses:
        '200': {description: OK}
  /session/create:
    put:
      operationId: createSession
      summary: Create a session
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [Name]
              properties:
                Name: {type: string}
                TTL: {type: string}
      responses:
        '200': {description: OK}
  /session/destroy/{uuid}:
    put:
      operationId: destroySession
      summary: Destroy a session and release its locks
      parameters:
      - name: uuid
        in: path
        schema: {type: string}
        required: true
      responses:
        '200': {description: OK}
  /event/fire/{name}:
    put:
      operationId: fireEvent
      summary: Fire a user event to the cluster
      parameters:
      - name: name
        in: path
        schema: {type: string}
        required: true
      - name: service
        in: query
        schema: {type: string}
        description: Only for nodes with this service
      responses:
        '200': {description: OK}
  /event/list:
    get:
      operationId: listEvents
      summary: List recent user events
      parameters:
      - name: name
        in: query
        schema: {type: string}
      responses:
        '200': {description: OK}
  /status/leader:
    get:
      operationId: getLeader
      summary: Get the address of the Raft leader
      responses:
        '200': {description: OK}
