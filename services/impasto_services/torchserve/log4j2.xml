<?xml version="1.0" encoding="UTF-8"?>
<!-- Left alone, TorchServe writes nine lines a request and a folder of files. -->
<Configuration status="error">
  <Appenders>
    <Console name="stderr" target="SYSTEM_ERR">
      <PatternLayout alwaysWriteExceptions="false"
        pattern='{"time": "%d{ISO8601}{UTC}Z", "level": "%level{lowerCase=true}", "service": "torchserve", "message": "%enc{%m}{JSON}"}%n'/>
    </Console>
  </Appenders>
  <Loggers>
    <Root level="warn"><AppenderRef ref="stderr"/></Root>
  </Loggers>
</Configuration>
