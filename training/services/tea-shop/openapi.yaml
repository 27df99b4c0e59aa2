openapi: 3.0.3
info: {title: Shop, version: '1'}
paths:
  /orders:
    get:
      operationId: list_orders
      summary: List orders
      parameters:
      - name: customerId
        in: query
        schema: {type: integer}
      - name: status
        in: query
        schema:
          type: string
          enum: [pending, paid, shipped, delivered, cancelled]
      - name: shipTo.country
        in: query
        schema: {type: string}
      - name: placed_gte
        in: query
        description: Date
        schema: {type: string}
      - name: placed_lte
        in: query
        description: Date
        schema: {type: string}
      - name: q
        in: query
        description: Text in any field
        schema: {type: string}
      - name: _sort
        in: query
        schema: {type: string}
      - name: _order
        in: query
        schema:
          type: string
          enum: [asc, desc]
      - name: _page
        in: query
        schema: {type: integer}
      - name: _limit
        in: query
        schema: {type: integer}
      responses:
        '200': {description: OK}
    post:
      operationId: create_order
      summary: Place an order. The total is not computed
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                customerId: {type: integer}
                status:
                  type: string
                  enum: [pending, paid, shipped, delivered, cancelled]
                placed: {type: string, description: Date}
                lines:
                  type: array
                  items:
                    type: object
                    properties:
                      sku: {type: string}
                      quantity: {type: integer}
                      unitPrice:
                        type: object
                        properties:
                          amount: {type: number}
                          currency: {type: string}
                total:
                  type: object
                  properties:
                    amount: {type: number}
                    currency: {type: string}
                shipTo:
                  type: object
                  properties:
                    street: {type: string}
                    city: {type: string}
                    postcode: {type: string}
                    country: {type: string}
                note: {type: string}
              required: [customerId, lines, total]
      responses:
        '200': {description: OK}
  /orders/{id}:
    get:
      operationId: get_order
      summary: Get an order
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: integer}
      - name: _expand
        in: query
        description: customer includes the customer
        schema: {type: string}
      responses:
        '200': {description: OK}
    patch:
      operationId: update_order
      summary: Change an order. Each field given is replaced whole
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: integer}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                status:
                  type: string
                  enum: [pending, paid, shipped, delivered, cancelled]
                lines:
                  type: array
                  items:
                    type: object
                    properties:
                      sku: {type: string}
                      quantity: {type: integer}
                      unitPrice:
                        type: object
                        properties:
                          amount: {type: number}
                          currency: {type: string}
                total:
                  type: object
                  properties:
                    amount: {type: number}
                    currency: {type: string}
                shipTo:
                  type: object
                  properties:
                    street: {type: string}
                    city: {type: string}
                    postcode: {type: string}
                    country: {type: string}
                shipment:
                  type: object
                  properties:
                    carrier: {type: string}
                    tracking: {type: string}
                note: {type: string}
      responses:
        '200': {description: OK}
  /products:
    get:
      operationId: list_products
      summary: List products
      parameters:
      - name: sku
        in: query
        schema: {type: string}
      - name: q
        in: query
        description: Text in any field
        schema: {type: string}
      - name: active
        in: query
        schema: {type: boolean}
      - name: _sort
        in: query
        schema: {type: string}
      - name: _order
        in: query
        schema:
          type: string
          enum: [asc, desc]
      - name: _page
        in: query
        schema: {type: integer}
      - name: _limit
        in: query
        schema: {type: integer}
      responses:
        '200': {description: OK}
    post:
      operationId: create_product
      summary: Add a product
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                sku: {type: string}
                name: {type: string}
                price:
                  type: object
                  properties:
                    amount: {type: number}
                    currency: {type: string}
                active: {type: boolean}
              required: [sku, name, price]
      responses:
        '200': {description: OK}
  /products/{id}:
    get:
      operationId: get_product
      summary: Get a product
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: integer}
      responses:
        '200': {description: OK}
    patch:
      operationId: update_product
      summary: Change a product
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: integer}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string}
                price:
                  type: object
                  properties:
                    amount: {type: number}
                    currency: {type: string}
                active: {type: boolean, description: Whether it is on sale}
      responses:
        '200': {description: OK}
    delete:
      operationId: delete_product
      summary: Delete a product
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: integer}
      responses:
        '200': {description: OK}
  /customers:
    get:
      operationId: list_customers
      summary: List customers
      parameters:
      - name: email
        in: query
        schema: {type: string}
      - name: q
        in: query
        description: Text in any field
        schema: {type: string}
      - name: _sort
        in: query
        schema: {type: string}
      - name: _order
        in: query
        schema:
          type: string
          enum: [asc, desc]
      - name: _page
        in: query
        schema: {type: integer}
      - name: _limit
        in: query
        schema: {type: integer}
      responses:
        '200': {description: OK}
    post:
      operationId: create_customer
      summary: Add a customer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string}
                email: {type: string}
                address:
                  type: object
                  properties:
                    street: {type: string}
                    city: {type: string}
                    postcode: {type: string}
                    country: {type: string}
                newsletter: {type: boolean}
              required: [name, email]
      responses:
        '200': {description: OK}
  /customers/{id}:
    get:
      operationId: get_customer
      summary: Get a customer
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: integer}
      responses:
        '200': {description: OK}
    patch:
      operationId: update_customer
      summary: Change a customer
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: integer}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string}
                email: {type: string}
                address:
                  type: object
                  properties:
                    street: {type: string}
                    city: {type: string}
                    postcode: {type: string}
                    country: {type: string}
                newsletter: {type: boolean}
      responses:
        '200': {description: OK}
  /refunds:
    get:
      operationId: list_refunds
      summary: List refunds
      parameters:
      - name: orderId
        in: query
        schema: {type: integer}
      responses:
        '200': {description: OK}
    post:
      operationId: create_refund
      summary: Refund money on an order
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                orderId: {type: integer}
                value:
                  type: object
                  properties:
                    amount: {type: number}
                    currency: {type: string}
                reason: {type: string}
              required: [orderId, value]
      responses:
        '200': {description: OK}
  /discounts:
    get:
      operationId: list_discounts
      summary: List discount codes
      parameters:
      - name: code
        in: query
        schema: {type: string}
      responses:
        '200': {description: OK}
    post:
      operationId: create_discount
      summary: Create a discount code
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                code: {type: string}
                percent: {type: number}
                expires: {type: string, description: Date}
                minimum:
                  type: object
                  properties:
                    amount: {type: number}
                    currency: {type: string}
              required: [code, percent]
      responses:
        '200': {description: OK}
  /discounts/{id}:
    patch:
      operationId: update_discount
      summary: Change a discount code
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: integer}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                percent: {type: number}
                expires: {type: string}
                minimum:
                  type: object
                  properties:
                    amount: {type: number}
                    currency: {type: string}
      responses:
        '200': {description: OK}
    delete:
      operationId: delete_discount
      summary: Delete a discount code
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: integer}
      responses:
        '200': {description: OK}
