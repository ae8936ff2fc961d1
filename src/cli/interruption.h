#pragma once

namespace penrose::cli {

// Lets a command unwind on SIGINT or SIGTERM, which removes its keys and databases. A second signal
// ends it at once.
void CatchInterruptions();
// Fails once one has come. Thread-safe.
void FailIfInterrupted();
// Returns once one has come.
void AwaitInterruption();

}  // namespace penrose::cli
