<?xml version="1.0" encoding="UTF-8"?>
<!-- Only lists Cassandra's jars, for SnitchPeer.java. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>rackmap</groupId>
  <artifactId>rackmap-cassandra-peer</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>org.apache.cassandra</groupId>
      <artifactId>cassandra-all</artifactId>
      <version>5.0.4</version>
    </dependency>
  </dependencies>
</project>
