<?xml version="1.0" encoding="UTF-8"?>
<!-- The file half of logback.xml: five files of about 10 MB at most. -->
<included>
  <appender name="FILE" class="ch.qos.logback.core.rolling.RollingFileAppender">
    <file>/u01/logs/application.log</file>
    <rollingPolicy class="ch.qos.logback.core.rolling.FixedWindowRollingPolicy">
      <fileNamePattern>/u01/logs/application.log.%i</fileNamePattern>
      <minIndex>1</minIndex>
      <maxIndex>4</maxIndex>
    </rollingPolicy>
    <triggeringPolicy class="ch.qos.logback.core.rolling.SizeBasedTriggeringPolicy">
      <maxFileSize>10MB</maxFileSize>
    </triggeringPolicy>
    <encoder>
      <charset>UTF-8</charset>
      <pattern>${ARCHITECT_TIME_${ARCHITECT_LOGBACK_TIME:-LOCAL}} ${ARCHITECT_EVENT}</pattern>
    </encoder>
  </appender>

  <root>
    <appender-ref ref="FILE"/>
  </root>
</included>
