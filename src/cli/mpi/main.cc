// `penrose analyze` and `penrose diff` as one rank of an MPI job. Under mpirun, penrose hands over
// to this program, and so needs no MPI itself.
#include <mpi.h>

#include <climits>

#include "cli/analysis_setup.h"

namespace {

using penrose::cli::Command;

// MPI's default error handler ends the job, so no call's result needs checking.
class MpiTeam final : public penrose::analyze::Team {
 public:
  MpiTeam() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }

  size_t rank() const override { return rank_; }
  size_t size() const override { return size_; }

  std::vector<std::string> Exchange(std::vector<std::string> messages) override {
    std::vector<int> sizes_out;
    for (const std::string& message : messages) {
      if (message.size() > INT_MAX) penrose::Fail("a summary is larger than MPI's limit of 2 GiB");
      sizes_out.push_back(static_cast<int>(message.size()));
    }
    std::vector<int> sizes_in(size_);
    MPI_Alltoall(sizes_out.data(), 1, MPI_INT, sizes_in.data(), 1, MPI_INT, MPI_COMM_WORLD);
    std::vector<std::string> received(size_);
    std::vector<MPI_Request> requests(2 * size(), MPI_REQUEST_NULL);
    for (int peer = 0; peer < size_; ++peer) {
      received[peer].resize(sizes_in[peer]);
      if (sizes_in[peer] > 0)
        MPI_Irecv(received[peer].data(), sizes_in[peer], MPI_BYTE, peer, 0, MPI_COMM_WORLD,
                  &requests[peer]);
      if (sizes_out[peer] > 0)
        MPI_Isend(messages[peer].data(), sizes_out[peer], MPI_BYTE, peer, 0, MPI_COMM_WORLD,
                  &requests[size_ + peer]);
    }
    MPI_Waitall(2 * size_, requests.data(), MPI_STATUSES_IGNORE);
    return received;
  }

 private:
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MpiTeam team;
  const auto declare = [&](Command root) {
    AddAnalyze(root, &team);
    AddDiff(root, &team);
  };
  const int status =
      Command::Main(argc, argv, declare, fmt::format("penrose, rank {}", team.rank()));
  // The others would wait for this rank for ever.
  if (status != 0) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Finalize();
  return 0;
}
