<?xml version="1.0" encoding="UTF-8"?>
<!-- Only lists the jars of Kafka's broker and tools; cluster.ts runs them. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>rackmap</groupId>
  <artifactId>rackmap-kafka</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>

  <properties>
    <kafka.version>3.9.0</kafka.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>${kafka.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-tools</artifactId>
      <version>${kafka.version}</version>
    </dependency>
  </dependencies>
</project>
