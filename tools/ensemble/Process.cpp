#include "Process.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <thread>

namespace Ensemble {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto poll_interval = std::chrono::milliseconds(5);
constexpr double seconds_to_clean_up = 3;

volatile std::sig_atomic_t interrupted = 0;

/// Launchers put ranks in groups and sessions of their own, so only their parents tell whose they are.
std::vector<pid_t> children() {
  std::vector<pid_t> found;
  std::error_code ignored;
  for (std::filesystem::directory_iterator entry("/proc", ignored), end; entry != end; entry.increment(ignored)) {
    std::string line;
    std::getline(std::ifstream(entry->path() / "stat"), line, '\0');
    std::istringstream fields(line.substr(line.rfind(')') + 1));
    char state = 0;
    pid_t parent = 0;
    if (fields >> state >> parent && parent == getpid()) found.push_back(std::stoi(line));
  }
  return found;
}

/// Each death hands us the next generation.
void end_descendants(const std::vector<pid_t>& inherited) {
  for (bool has_any = true; has_any;) {
    has_any = false;
    for (const pid_t child : children()) {
      if (std::find(inherited.begin(), inherited.end(), child) != inherited.end() || kill(child, SIGKILL) != 0)
        continue;
      waitpid(child, nullptr, 0);
      has_any = true;
    }
  }
}

/// The status, if the child ends in time.
std::optional<int> wait_for(pid_t child, double seconds, bool heeds_interrupts) {
  const auto start = Clock::now();
  int status = 0;
  while (waitpid(child, &status, WNOHANG) != child) {
    if ((heeds_interrupts && interrupted != 0) ||
        (seconds > 0 && std::chrono::duration<double>(Clock::now() - start).count() > seconds))
      return std::nullopt;
    std::this_thread::sleep_for(poll_interval);
  }
  return status;
}

[[noreturn]] void become(std::vector<std::string> command, const Environment& added, int output) {
  setpgid(0, 0);
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGTERM);
#endif
  std::signal(SIGPIPE, SIG_DFL);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  for (const auto& [name, value] : added) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> arguments(command.size() + 1);
  std::transform(command.begin(), command.end(), arguments.begin(), [](std::string& word) { return word.data(); });
  execvp(arguments[0], arguments.data());
  std::fprintf(stderr, "cannot run %s: %s\n", arguments[0], std::strerror(errno));
  _exit(127);
}

}  // namespace

void take_charge_of_children() {
#ifdef __linux__
  prctl(PR_SET_CHILD_SUBREAPER, 1);
#endif
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGPIPE, SIG_IGN);
  const auto note = [](int /*signal*/) { interrupted = 1; };
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP})
    if (std::signal(signal, note) == SIG_IGN && signal == SIGHUP) std::signal(signal, SIG_IGN);  // under nohup
}

bool was_interrupted() { return interrupted != 0; }

std::string run_process(const std::vector<std::string>& command, const Environment& added, const std::string& output,
                        double timeout) {
  const std::vector<pid_t> inherited = children();
  const int file = open(output.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (file < 0) throw std::runtime_error("cannot write " + output + ": " + std::strerror(errno));
  const pid_t child = fork();
  if (child == 0) become(command, added, file);
  close(file);
  if (child < 0) throw std::runtime_error(std::string("cannot start a process: ") + std::strerror(errno));
  setpgid(child, child);

  const std::optional<int> status = wait_for(child, timeout, true);
  if (!status) {
    // Only the launcher can end the ranks on other nodes.
    kill(-child, SIGTERM);
    if (!wait_for(child, seconds_to_clean_up, false)) {
      kill(-child, SIGKILL);
      waitpid(child, nullptr, 0);
    }
  }
  end_descendants(inherited);
  if (!status) return interrupted != 0 ? "interrupted" : "timed out";
  if (WIFSIGNALED(*status)) return std::string("ended by a signal: ") + strsignal(WTERMSIG(*status));
  return WEXITSTATUS(*status) == 0 ? "" : "exit status " + std::to_string(WEXITSTATUS(*status));
}

}  // namespace Ensemble
