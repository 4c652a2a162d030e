// The `intray` command on Windows. A .cmd file will not do, since cmd.exe reads `&`, `%` and line ends in its arguments.
// `intray.paths`, beside this program, names the app's runtime and then the script. Each may be relative to it.
using System;
using System.Diagnostics;
using System.IO;
using System.Text.RegularExpressions;

static class Launcher
{
    static int Main()
    {
        string folder = AppDomain.CurrentDomain.BaseDirectory;
        try
        {
            string[] paths = File.ReadAllLines(Path.Combine(folder, "intray.paths"));
            Func<int, string> pathAt = index => Path.GetFullPath(Path.Combine(folder, paths[index]));
            // The arguments go on exactly as they were quoted.
            string arguments = Regex.Replace(Environment.CommandLine, "^(?:\"[^\"]*\"|[^\\s\"])*", "");
            var start = new ProcessStartInfo(pathAt(0), "\"" + pathAt(1) + "\"" + arguments);
            start.UseShellExecute = false;
            Environment.SetEnvironmentVariable("ELECTRON_RUN_AS_NODE", "1");
            // Ctrl-C reaches the command too, which decides when to end.
            Console.CancelKeyPress += (sender, press) => press.Cancel = true;
            using (Process command = Process.Start(start))
            {
                command.WaitForExit();
                return command.ExitCode;
            }
        }
        catch (Exception error)
        {
            Console.Error.WriteLine("Intray could not start. Install the command again from its Settings. " + error.Message);
            return 1;
        }
    }
}
