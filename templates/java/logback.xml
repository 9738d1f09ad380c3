<?xml version="1.0" encoding="UTF-8"?>
<!-- One event a line: line breaks in a message or a stack trace are written as \n. -->
<configuration>
  <property name="ARCHITECT_TIME_LOCAL" value="%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX}"/>
  <!-- The only form in which Aurora's collector sees the start of an event. -->
  <property name="ARCHITECT_TIME_COLLECTED" value="%d{&quot;yyyy-MM-dd'T'HH:mm:ss,SSSXXX&quot;, UTC}"/>
  <property name="ARCHITECT_EVENT"
            value="%-5level [%thread] %logger - %replace(%replace(%msg%n%ex){'\\R\\z', ''}){'\\R', '\\\\n'}%nopex%n"/>

  <appender name="STDOUT" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <charset>UTF-8</charset>
      <pattern>${ARCHITECT_TIME_LOCAL} ${ARCHITECT_EVENT}</pattern>
    </encoder>
  </appender>

  <root level="INFO">
    <appender-ref ref="STDOUT"/>
  </root>
  <!-- Apart from the default, because logback takes an empty LOG_LEVEL for no level at all. -->
  <root level="${LOG_LEVEL:-INFO}"/>

  <!-- The wrapper sets the variable when /u01/logs is not writable. -->
  <include optional="true" file="/u01/architect/${ARCHITECT_LOGBACK_INCLUDE:-logback-file.xml}"/>
</configuration>
