openapi: 3.0.3
info: {title: MLflow, version: '1'}
paths:
  /experiments/search:
    get:
      operationId: search_experiments
      summary: Search experiments
      parameters:
      - name: max_results
        in: query
        required: true
        schema: {type: integer}
      - name: filter
        in: query
        description: Such as name LIKE 'a%'
        schema: {type: string}
      - name: view_type
        in: query
        schema:
          type: string
          enum: [ACTIVE_ONLY, DELETED_ONLY, ALL]
      - name: page_token
        in: query
        description: The next_page_token of the previous page
        schema: {type: string}
      responses:
        '200': {description: OK}
  /experiments/get-by-name:
    get:
      operationId: get_experiment_by_name
      summary: Get an experiment by its name
      parameters:
      - name: experiment_name
        in: query
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
  /experiments/create:
    post:
      operationId: create_experiment
      summary: Create an experiment
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string}
                tags:
                  type: array
                  items:
                    type: object
                    properties:
                      key: {type: string}
                      value: {type: string}
              required: [name]
      responses:
        '200': {description: OK}
  /experiments/update:
    post:
      operationId: rename_experiment
      summary: Rename an experiment
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                experiment_id: {type: string}
                new_name: {type: string}
              required: [experiment_id, new_name]
      responses:
        '200': {description: OK}
  /experiments/delete:
    post:
      operationId: delete_experiment
      summary: Mark an experiment and its runs as deleted
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                experiment_id: {type: string}
              required: [experiment_id]
      responses:
        '200': {description: OK}
  /experiments/restore:
    post:
      operationId: restore_experiment
      summary: Restore a deleted experiment
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                experiment_id: {type: string}
              required: [experiment_id]
      responses:
        '200': {description: OK}
  /experiments/set-experiment-tag:
    post:
      operationId: set_experiment_tag
      summary: Set a tag on an experiment
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                experiment_id: {type: string}
                key: {type: string}
                value: {type: string}
              required: [experiment_id, key, value]
      responses:
        '200': {description: OK}
  /runs/search:
    post:
      operationId: search_runs
      summary: Search the runs of experiments
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                experiment_ids:
                  type: array
                  items: {type: string}
                filter: {type: string, description: Such as metrics.loss < 1 and attributes.run_name = 'a'}
                order_by:
                  type: array
                  items: {type: string}
                  description: Such as metrics.loss DESC
                run_view_type:
                  type: string
                  enum: [ACTIVE_ONLY, DELETED_ONLY, ALL]
                max_results: {type: integer}
                page_token: {type: string, description: The next_page_token of the previous page}
              required: [experiment_ids]
      responses:
        '200': {description: OK}
  /runs/get:
    get:
      operationId: get_run
      summary: Get a run with its metrics, parameters and tags
      parameters:
      - name: run_id
        in: query
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
  /runs/create:
    post:
      operationId: create_run
      summary: Start a run
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                experiment_id: {type: string}
                run_name: {type: string}
                user_id: {type: string}
                start_time: {type: integer, description: Unix milliseconds}
                tags:
                  type: array
                  items:
                    type: object
                    properties:
                      key: {type: string}
                      value: {type: string}
              required: [experiment_id]
      responses:
        '200': {description: OK}
  /runs/update:
    post:
      operationId: update_run
      summary: Rename a run or set its status
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                run_id: {type: string}
                run_name: {type: string}
                status:
                  type: string
                  enum: [RUNNING, FINISHED, FAILED, KILLED]
                end_time: {type: integer}
              required: [run_id]
      responses:
        '200': {description: OK}
  /runs/delete:
    post:
      operationId: delete_run
      summary: Mark a run as deleted
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                run_id: {type: string}
              required: [run_id]
      responses:
        '200': {description: OK}
  /runs/restore:
    post:
      operationId: restore_run
      summary: Restore a deleted run
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                run_id: {type: string}
              required: [run_id]
      responses:
        '200': {description: OK}
  /runs/log-batch:
    post:
      operationId: log_batch
      summary: Log metrics, parameters and tags to a run
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                run_id: {type: string}
                metrics:
                  type: array
                  items:
                    type: object
                    properties:
                      key: {type: string}
                      value: {type: number}
                      timestamp: {type: integer}
                      step: {type: integer}
                  description: Each needs a timestamp in Unix milliseconds
                params:
                  type: array
                  items:
                    type: object
                    properties:
                      key: {type: string}
                      value: {type: string}
                tags:
                  type: array
                  items:
                    type: object
                    properties:
                      key: {type: string}
                      value: {type: string}
              required: [run_id]
      responses:
        '200': {description: OK}
  /runs/set-tag:
    post:
      operationId: set_run_tag
      summary: Set a tag on a run
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                run_id: {type: string}
                key: {type: string}
                value: {type: string}
              required: [run_id, key, value]
      responses:
        '200': {description: OK}
  /runs/delete-tag:
    post:
      operationId: delete_run_tag
      summary: Remove a tag from a run
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                run_id: {type: string}
                key: {type: string}
              required: [run_id, key]
      responses:
        '200': {description: OK}
  /metrics/get-history:
    get:
      operationId: get_metric_history
      summary: Get all values of a run's metric
      parameters:
      - name: run_id
        in: query
        required: true
        schema: {type: string}
      - name: metric_key
        in: query
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
  /registered-models/search:
    get:
      operationId: search_models
      summary: Search registered models
      parameters:
      - name: filter
        in: query
        description: Such as name LIKE 'a%'
        schema: {type: string}
      - name: max_results
        in: query
        schema: {type: integer}
      - name: page_token
        in: query
        description: The next_page_token of the previous page
        schema: {type: string}
      responses:
        '200': {description: OK}
  /registered-models/get:
    get:
      operationId: get_model
      summary: Get a registered model and its aliases
      parameters:
      - name: name
        in: query
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
  /registered-models/create:
    post:
      operationId: create_model
      summary: Create a registered model
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string}
                description: {type: string}
              required: [name]
      responses:
        '200': {description: OK}
  /registered-models/rename:
    post:
      operationId: rename_model
      summary: Rename a registered model
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string}
                new_name: {type: string}
              required: [name, new_name]
      responses:
        '200': {description: OK}
  /registered-models/update:
    patch:
      operationId: update_model
      summary: Set a registered model's description
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string}
                description: {type: string}
              required: [name, description]
      responses:
        '200': {description: OK}
  /registered-models/delete:
    delete:
      operationId: delete_model
      summary: Permanently delete a registered model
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
  /registered-models/alias:
    get:
      operationId: get_version_by_alias
      summary: Get the model version that an alias points to
      parameters:
      - name: name
        in: query
        required: true
        schema: {type: string}
      - name: alias
        in: query
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
    post:
      operationId: set_alias
      summary: Point an alias to a model version
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string}
                alias: {type: string}
                version: {type: string}
              required: [name, alias, version]
      responses:
        '200': {description: OK}
    delete:
      operationId: delete_alias
      summary: Remove an alias
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string}
                alias: {type: string}
              required: [name, alias]
      responses:
        '200': {description: OK}
  /model-versions/search:
    get:
      operationId: search_versions
      summary: Search model versions
      parameters:
      - name: filter
        in: query
        description: Such as name = 'a'
        schema: {type: string}
      - name: max_results
        in: query
        schema: {type: integer}
      - name: page_token
        in: query
        description: The next_page_token of the previous page
        schema: {type: string}
      responses:
        '200': {description: OK}
  /model-versions/create:
    post:
      operationId: create_version
      summary: Register a run's model as a new version
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string}
                source: {type: string, description: Such as runs:/RUN_ID/model}
                run_id: {type: string}
                description: {type: string}
              required: [name, source]
      responses:
        '200': {description: OK}
  /model-versions/transition-stage:
    post:
      operationId: set_version_stage
      summary: Move a model version to a stage
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string}
                version: {type: string}
                stage:
                  type: string
                  enum: [None, Staging, Production, Archived]
                archive_existing_versions: {type: boolean}
              required: [name, version, stage, archive_existing_versions]
      responses:
        '200': {description: OK}
  /model-versions/set-tag:
    post:
      operationId: set_version_tag
      summary: Set a tag on a model version
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string}
                version: {type: string}
                key: {type: string}
                value: {type: string}
              required: [name, version, key, value]
      responses:
        '200': {description: OK}
