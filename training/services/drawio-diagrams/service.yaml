about: Draw.io diagrams of a web shop, a choir and a school project
pip: [drawio-mcp==1.0.2, "mcp<2"]
setup: python "$HERE/seed.py"
servers:
  drawio: exec drawio-mcp
seed_calls:
  - {tool: drawio.diagram, args: {action: load, name: shop-architecture, file_path: /home/user/drawio-diagrams/shop-architecture.drawio}}
  - {tool: drawio.diagram, args: {action: load, name: deploy-pipeline, file_path: /home/user/drawio-diagrams/deploy-pipeline.drawio}}
  - {tool: drawio.diagram, args: {action: load, name: refund-flow, file_path: /home/user/drawio-diagrams/refund-flow.drawio}}
  - {tool: drawio.diagram, args: {action: load, name: office-network, file_path: /home/user/drawio-diagrams/office-network.drawio}}
  - {tool: drawio.diagram, args: {action: load, name: choir-committee, file_path: /home/user/drawio-diagrams/choir-committee.drawio}}
  - {tool: drawio.diagram, args: {action: load, name: concert-day, file_path: /home/user/drawio-diagrams/concert-day.drawio}}
  - {tool: drawio.diagram, args: {action: load, name: food-web, file_path: /home/user/drawio-diagrams/food-web.drawio}}
  - {tool: drawio.diagram, args: {action: load, name: water-cycle, file_path: /home/user/drawio-diagrams/water-cycle.drawio}}
  - {tool: drawio.diagram, args: {action: load, name: novel-characters, file_path: /home/user/drawio-diagrams/novel-characters.drawio}}
