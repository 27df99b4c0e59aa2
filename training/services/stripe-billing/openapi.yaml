openapi: 3.0.3
info: {title: Payments, version: '1'}
paths:
  /customers:
    get:
      operationId: list_customers
      summary: List customers
      parameters:
      - name: email
        in: query
        description: Exact address
        schema: {type: string}
      - name: limit
        in: query
        description: Page size, 10 by default
        schema: {type: integer}
      - name: starting_after
        in: query
        description: 'Cursor: the id of the last object of the previous page'
        schema: {type: string}
      responses:
        '200': {description: OK}
    post:
      operationId: create_customer
      summary: Create a customer
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties:
                name: {type: string}
                email: {type: string}
                phone: {type: string}
                description: {type: string}
                address:
                  type: object
                  properties:
                    line1: {type: string}
                    city: {type: string}
                    postal_code: {type: string}
                    country: {type: string}
                metadata: {type: object}
      responses:
        '200': {description: OK}
  /customers/{id}:
    get:
      operationId: get_customer
      summary: Retrieve a customer, with cards and subscriptions
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
    post:
      operationId: update_customer
      summary: Update a customer
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties:
                name: {type: string}
                email: {type: string}
                phone: {type: string}
                description: {type: string}
                address:
                  type: object
                  properties:
                    line1: {type: string}
                    city: {type: string}
                    postal_code: {type: string}
                    country: {type: string}
                metadata: {type: object}
      responses:
        '200': {description: OK}
    delete:
      operationId: delete_customer
      summary: Permanently delete a customer
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
  /customers/{id}/tax_ids:
    get:
      operationId: list_tax_ids
      summary: List a customer's tax ids
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
    post:
      operationId: create_tax_id
      summary: Add a tax id to a customer
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties:
                type:
                  type: string
                  enum: [eu_vat, nz_gst, au_abn]
                value: {type: string}
              required: [type, value]
      responses:
        '200': {description: OK}
  /charges:
    get:
      operationId: list_charges
      summary: List charges
      parameters:
      - name: customer
        in: query
        description: Customer id
        schema: {type: string}
      - name: limit
        in: query
        description: Page size, 10 by default
        schema: {type: integer}
      - name: starting_after
        in: query
        description: 'Cursor: the id of the last object of the previous page'
        schema: {type: string}
      responses:
        '200': {description: OK}
    post:
      operationId: create_charge
      summary: Charge a customer's default card
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties:
                customer: {type: string}
                amount: {type: integer, description: In cents}
                currency: {type: string, description: Lower-case ISO code}
                description: {type: string}
                capture: {type: boolean, description: False only authorises}
              required: [customer, amount, currency]
      responses:
        '200': {description: OK}
  /charges/{id}:
    get:
      operationId: get_charge
      summary: Retrieve a charge
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
  /charges/{id}/capture:
    post:
      operationId: capture_charge
      summary: Capture an authorised charge
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties:
                amount: {type: integer, description: In cents; all by default}
      responses:
        '200': {description: OK}
  /refunds:
    get:
      operationId: list_refunds
      summary: List refunds
      parameters:
      - name: charge
        in: query
        schema: {type: string}
      - name: limit
        in: query
        description: Page size, 10 by default
        schema: {type: integer}
      - name: starting_after
        in: query
        description: 'Cursor: the id of the last object of the previous page'
        schema: {type: string}
      responses:
        '200': {description: OK}
    post:
      operationId: create_refund
      summary: Refund a charge, in full or in part
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties:
                charge: {type: string}
                amount: {type: integer, description: In cents; all by default}
                metadata: {type: object}
              required: [charge]
      responses:
        '200': {description: OK}
  /subscriptions:
    get:
      operationId: list_subscriptions
      summary: List subscriptions
      parameters:
      - name: customer
        in: query
        schema: {type: string}
      - name: status
        in: query
        schema:
          type: string
          enum: [active, canceled, all]
      - name: limit
        in: query
        description: Page size, 10 by default
        schema: {type: integer}
      - name: starting_after
        in: query
        description: 'Cursor: the id of the last object of the previous page'
        schema: {type: string}
      responses:
        '200': {description: OK}
    post:
      operationId: create_subscription
      summary: Subscribe a customer to a plan
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties:
                customer: {type: string}
                items:
                  type: array
                  items:
                    type: object
                    properties:
                      plan: {type: string}
                      quantity: {type: integer}
                metadata: {type: object}
              required: [customer, items]
      responses:
        '200': {description: OK}
  /subscriptions/{id}:
    get:
      operationId: get_subscription
      summary: Retrieve a subscription
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
    post:
      operationId: update_subscription
      summary: Change a subscription's plan, seats or end
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties:
                items:
                  type: array
                  items:
                    type: object
                    properties:
                      plan: {type: string}
                      quantity: {type: integer}
                cancel_at_period_end: {type: boolean}
                metadata: {type: object}
      responses:
        '200': {description: OK}
    delete:
      operationId: cancel_subscription
      summary: Cancel a subscription at once
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
  /invoices:
    get:
      operationId: list_invoices
      summary: List invoices
      parameters:
      - name: customer
        in: query
        schema: {type: string}
      - name: subscription
        in: query
        schema: {type: string}
      - name: limit
        in: query
        description: Page size, 10 by default
        schema: {type: integer}
      - name: starting_after
        in: query
        description: 'Cursor: the id of the last object of the previous page'
        schema: {type: string}
      responses:
        '200': {description: OK}
    post:
      operationId: create_invoice
      summary: Invoice a customer's pending items
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties:
                customer: {type: string}
                description: {type: string}
                pending_invoice_items_behavior:
                  type: string
                  enum: [include, exclude]
              required: [customer]
      responses:
        '200': {description: OK}
  /invoices/upcoming:
    get:
      operationId: get_upcoming_invoice
      summary: Preview a customer's next invoice
      parameters:
      - name: customer
        in: query
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
  /invoices/{id}:
    get:
      operationId: get_invoice
      summary: Retrieve an invoice
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
  /invoices/{id}/pay:
    post:
      operationId: pay_invoice
      summary: Collect payment of an invoice
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
  /invoices/{id}/void:
    post:
      operationId: void_invoice
      summary: Void an open invoice
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
  /invoiceitems:
    get:
      operationId: list_invoice_items
      summary: List pending invoice items
      parameters:
      - name: customer
        in: query
        schema: {type: string}
      - name: limit
        in: query
        description: Page size, 10 by default
        schema: {type: integer}
      - name: starting_after
        in: query
        description: 'Cursor: the id of the last object of the previous page'
        schema: {type: string}
      responses:
        '200': {description: OK}
    post:
      operationId: create_invoice_item
      summary: Add an item to a customer's next invoice
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties:
                customer: {type: string}
                amount: {type: integer, description: In cents}
                currency: {type: string, description: Lower-case ISO code}
                description: {type: string}
              required: [customer, amount, currency]
      responses:
        '200': {description: OK}
  /invoiceitems/{id}:
    delete:
      operationId: delete_invoice_item
      summary: Delete a pending invoice item
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
  /plans:
    get:
      operationId: list_plans
      summary: List plans
      parameters:
      - name: limit
        in: query
        description: Page size, 10 by default
        schema: {type: integer}
      - name: starting_after
        in: query
        description: 'Cursor: the id of the last object of the previous page'
        schema: {type: string}
      responses:
        '200': {description: OK}
    post:
      operationId: create_plan
      summary: Create a plan
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties:
                id: {type: string}
                nickname: {type: string}
                product: {type: string, description: Product id}
                amount: {type: integer, description: In cents}
                currency: {type: string, description: Lower-case ISO code}
                interval:
                  type: string
                  enum: [day, week, month, year]
              required: [product, amount, currency, interval]
      responses:
        '200': {description: OK}
  /plans/{id}:
    delete:
      operationId: delete_plan
      summary: Delete a plan
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
  /products:
    get:
      operationId: list_products
      summary: List products
      parameters:
      - name: limit
        in: query
        description: Page size, 10 by default
        schema: {type: integer}
      - name: starting_after
        in: query
        description: 'Cursor: the id of the last object of the previous page'
        schema: {type: string}
      responses:
        '200': {description: OK}
  /coupons:
    get:
      operationId: list_coupons
      summary: List coupons
      parameters:
      - name: limit
        in: query
        description: Page size, 10 by default
        schema: {type: integer}
      - name: starting_after
        in: query
        description: 'Cursor: the id of the last object of the previous page'
        schema: {type: string}
      responses:
        '200': {description: OK}
    post:
      operationId: create_coupon
      summary: Create a coupon
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties:
                id: {type: string, description: The code}
                duration:
                  type: string
                  enum: [once, repeating, forever]
                percent_off: {type: number}
                amount_off: {type: integer}
                currency: {type: string}
                duration_in_months: {type: integer}
              required: [id, duration]
      responses:
        '200': {description: OK}
  /coupons/{id}:
    delete:
      operationId: delete_coupon
      summary: Delete a coupon
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
  /tax_rates:
    get:
      operationId: list_tax_rates
      summary: List tax rates
      parameters:
      - name: limit
        in: query
        description: Page size, 10 by default
        schema: {type: integer}
      - name: starting_after
        in: query
        description: 'Cursor: the id of the last object of the previous page'
        schema: {type: string}
      responses:
        '200': {description: OK}
    post:
      operationId: create_tax_rate
      summary: Create a tax rate
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties:
                display_name: {type: string}
                percentage: {type: number}
                inclusive: {type: boolean}
                jurisdiction: {type: string}
              required: [display_name, percentage, inclusive]
      responses:
        '200': {description: OK}
