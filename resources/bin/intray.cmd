@echo off
rem Runs the intray command on the runtime of the app.
setlocal
set ELECTRON_RUN_AS_NODE=1
"%~dp0..\..\Intray.exe" "%~dp0..\app.asar\out\cli\intray.js" %*
