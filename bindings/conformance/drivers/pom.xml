<?xml version="1.0" encoding="UTF-8"?>
<!-- A user's project, which depends on the installed package. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>user</groupId>
  <artifactId>user</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
  </properties>

  <dependencies>
    <dependency>
      <groupId>snowmint</groupId>
      <artifactId>snowmint</artifactId>
      <version>0.3.0</version>
    </dependency>
  </dependencies>
</project>
