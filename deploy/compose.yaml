# The demo through a Kafka of its own. In a clone: docker compose -f deploy/compose.yaml up --build
name: sidestream

services:
  kafka:
    image: apache/kafka:4.2.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      # With Kafka's defaults, groups and transactions would wait for three brokers.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 15s
      timeout: 15s
      start_period: 60s

  sidestream:
    build: ..
    # The log shows the address with a generated token, unless SIDESTREAM_TOKEN is set.
    command: [demo, --kafka, --public-url, "http://localhost:3000/"]
    hostname: sidestream
    environment:
      KAFKA_BROKERS: kafka:9092
      SIDESTREAM_TOKEN: ${SIDESTREAM_TOKEN:-}
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - state:/var/lib/sidestream
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      kafka: { condition: service_healthy }

volumes:
  kafka:
  state:
