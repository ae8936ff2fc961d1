#include "fuzz/targets.h"

#include <sys/mman.h>

#include <numeric>

#include "capture/live/decoder.h"
#include "common/crypto/base64.h"
#include "common/net/http.h"
#include "common/net/router.h"
#include "fleet/deployment/keys.h"
#include "fleet/ohttp/binary_http.h"
#include "fleet/ohttp/encapsulation.h"
#include "fleet/profile/observer.h"
#include "fleet/protocol/directory.h"
#include "fleet/protocol/refusal.h"
#include "fleet/protocol/release.h"
#include "fleet/protocol/report.h"
#include "fleet/protocol/token.h"
#include "fleet/schemes/paillier/scheme.h"
#include "fleet/schemes/paillier/slots.h"

namespace penrose::fuzz {
namespace {

namespace paillier = schemes::paillier;
using protocol::Task;

// All but the RSA key is the same in every run, so that a saved input stays meaningful.
struct World {
  SeededRandom random{1};
  SecretBytes signing_key{Bytes(32, 1)};
  paillier::PublicKey key{Bytes(paillier::kModulusBytes, 0xFF), Bytes{2}};
  Task task{{.layout = &profile::Layout::Compact(),
             .guarantee = protocol::Guarantee(),
             .needs_tokens = true},
            paillier::ToParts(key),
            crypto::VerifyingKeyOf(signing_key)};
  Task ladder_task{{}, paillier::ToParts(key), crypto::VerifyingKeyOf(signing_key)};
  crypto::RsaPrivateKey rsa = crypto::RsaPrivateKey::Generate();
  protocol::TokenKey token_key{task, 7, rsa.public_key()};
  protocol::PendingToken pending = token_key.Begin(random);
  crypto::RsaBlock blind_signature = rsa.BlindSign(pending.blinding.blinded_message);
  Bytes token = token_key.Finish(pending, blind_signature).Encode();
  ohttp::Gateway gateway{1, SecretBytes(Bytes(32, 2))};
  ohttp::Exchange exchange = ohttp::Encapsulate(gateway.config(), AsBytes("request"));
  Bytes ciphertext = Bytes(paillier::kCiphertextBytes, 1);
};

void AddMessages(World& w, std::vector<Decoder>& all) {
  all.push_back({"messages", "report",
                 protocol::Report{.scheme = 1, .token = w.token, .profile = w.ciphertext}.Encode(),
                 [&](ByteView in) {
                   const auto report = protocol::Report::Decode(in);
                   // An unknown GPU model reads as `unknown`.
                   Same(protocol::Report::Decode(report.Encode()).Encode(), report.Encode());
                   Promise(report.Encode().size() == in.size());
                   w.task.scheme().NewSum()->Add(
                       w.task.scheme().Accept(report.profile, report.id, {}).term);
                 }});
  all.push_back({"messages", "release",
                 protocol::Release{7, {{{}, 30, w.ciphertext}}}.Encode(w.task), [&](ByteView in) {
                   const Bytes again = protocol::Release::Decode(w.task, in).Encode(w.task);
                   Same(protocol::Release::Decode(w.task, again).Encode(w.task), again);
                   Promise(again.size() == in.size());
                 }});
  const protocol::ReleasedSum carried{{{1}}, 30, {}, w.ciphertext, 1, 40};
  all.push_back({"messages", "release with a ladder",
                 protocol::Release{5, {carried}}.Encode(w.ladder_task), [&](ByteView in) {
                   Promise(
                       protocol::Release::Decode(w.ladder_task, in).Encode(w.ladder_task).size() ==
                       in.size());
                 }});
  all.push_back(
      {"messages", "report with a ladder",
       protocol::Report{.profile = w.ciphertext, .application_part = w.ciphertext, .reach = 2}
           .Encode(),
       [](ByteView in) {
         const auto report = protocol::Report::Decode(in);
         Promise(report.Encode().size() == in.size() && report.reach <= protocol::kLastLevel);
       }});
  all.push_back({"messages", "catalog",
                 EncodeCatalog(w.task, std::vector<protocol::CatalogEntry>{{{1}}}),
                 [&](ByteView in) { Same(EncodeCatalog(w.task, DecodeCatalog(w.task, in)), in); }});
  all.push_back({"messages", "plaintext", Bytes(40, 7), [&](ByteView in) {
                   const crypto::BigNum& n = w.key.n();
                   crypto::BigNum plaintext;
                   crypto::Check(BN_nnmod(plaintext, crypto::BigNum(in), n, crypto::Scratch()));
                   Promise(BN_cmp(paillier::PackSlots(paillier::UnpackSlots(plaintext, 49, n), n),
                                  plaintext) == 0);
                 }});
}

void AddTokens(World& w, std::vector<Decoder>& all) {
  all.push_back({"tokens", "token", w.token, [&](ByteView in) {
                   const auto token = protocol::Token::Decode(in);
                   Same(token.Encode(), in);
                   w.token_key.Check(token);
                   Same(in, w.token);
                 }});
  all.push_back({"tokens", "request", w.pending.Request().Encode(), [&](ByteView in) {
                   const auto request = protocol::TokenRequest::Decode(in);
                   Same(request.Encode(), in);
                   w.rsa.BlindSign(request.blinded_message);
                 }});
  all.push_back({"tokens", "response", ToBytes(w.blind_signature),
                 [&](ByteView in) { Same(w.token_key.Finish(w.pending, in).Encode(), w.token); }});
  all.push_back({"tokens", "statement", w.token_key.Sign(w.signing_key), [&](ByteView in) {
                   Same(protocol::TokenKey::Verify(w.task, 7, w.task.operator_key(), in).id(),
                        w.token_key.id());
                 }});
  all.push_back({"tokens", "key", w.rsa.public_key().Encode(), [&](ByteView in) {
                   const auto key = crypto::RsaPublicKey::Decode(in);
                   Same(key.Encode(), in);
                   key.Blind(in, w.random);
                 }});
}

void AddDocuments(World& w, std::vector<Decoder>& all) {
  const auto bytes = [](std::string_view text) { return ToBytes(AsBytes(text)); };
  all.push_back({"documents", "task", bytes(w.task.ToText()), [](ByteView in) {
                   const Task task = Task::Parse(AsText(in));
                   Same(Task::Parse(task.ToText()).id(), task.id());
                 }});
  const protocol::Directory directory{99, w.gateway.config(), w.task.operator_key()};
  all.push_back(
      {"documents", "directory", bytes(directory.Sign(w.task, w.signing_key)), [&](ByteView in) {
         Promise(protocol::Directory::Verify(w.task, AsText(in)).expires == 99);
       }});
  for (const std::string_view role : deployment::kServerRoles) {
    const TemporaryFolder folder;
    const std::array schemes = {&schemes::FindScheme("prio3")};
    all.push_back(
        {"documents", role,
         bytes(deployment::WriteKeys(folder.path(), role, {"a", 1}, schemes, w.random, {})),
         [scheme = schemes[0]](ByteView in) {
           deployment::PublicKeys read;
           deployment::PublicKeys again;
           again.Add(read.servers.at(read.Add(AsText(in), *scheme)).text, *scheme);
           Same(again.Digest(), read.Digest());
         }});
  }
  all.push_back({"documents", "problem", bytes(net::Problem(400, "why").body), [](ByteView in) {
                   const std::string text = net::DescribeProblem(
                       {400, "application/problem+json", std::string(AsText(in))});
                   Promise(Printable(text) == text);
                 }});
  all.push_back({"documents", "credentials", bytes("Basic YTpi"), [](ByteView in) {
                   crypto::FromBase64(net::Credentials(AsText(in), "basic"));
                   FromHex(net::Credentials(AsText(in), "bearer"));
                 }});
  all.push_back({"documents", "path", bytes("/v1/tokens/7"), [](ByteView in) {
                   net::FindRoute(
                       {{.method = "POST", .path = "/v1/tokens/*", .content_type = "a/b"}},
                       {.method = "POST",
                        .path = std::string(AsText(in)),
                        .content_type = std::string(AsText(in))});
                   protocol::PeriodAtEnd(AsText(in));
                 }});
}

void AddObliviousHttp(World& w, std::vector<Decoder>& all) {
  all.push_back({"ohttp", "key_config", w.gateway.config().Encode(), [](ByteView in) {
                   const Bytes again = ohttp::KeyConfig::Decode(in).Encode();
                   Same(ohttp::KeyConfig::Decode(again).Encode(), again);
                 }});
  all.push_back({"ohttp", "request",
                 ohttp::Encode(ohttp::BinaryRequest{"POST", "https", "a", "/", {{"b", "c"}}, "d"}),
                 [](ByteView in) {
                   const ohttp::BinaryRequest request = ohttp::DecodeRequest(in);
                   Promise(ohttp::DecodeRequest(ohttp::Encode(request)) == request);
                 }});
  all.push_back({"ohttp", "response",
                 ohttp::Encode(ohttp::BinaryResponse{200, {{"a", "b"}}, "c"}, 20), [](ByteView in) {
                   const ohttp::BinaryResponse response = ohttp::DecodeResponse(in);
                   Promise(ohttp::DecodeResponse(ohttp::Encode(response)) == response);
                 }});
  all.push_back({"ohttp", "sealed_request", w.exchange.request,
                 [&](ByteView in) { Same(w.gateway.Open(in).request, AsBytes("request")); }});
  all.push_back(
      {"ohttp", "sealed_response", w.exchange.response_key.Seal(AsBytes("response"), w.random),
       [&](ByteView in) { Same(w.exchange.response_key.Open(in), AsBytes("response")); }});
}

// From the ring to a report's content.
void ReadRing(ByteView in) {
  constexpr size_t kCapacity = 8192;
  if (in.size() > kCapacity) Fail("it does not fit");
  live::Ring ring(kCapacity);
  void* memory = mmap(nullptr, kPenroseRingOffset + kCapacity, PROT_READ | PROT_WRITE, MAP_SHARED,
                      ring.descriptor(), 0);
  if (memory == MAP_FAILED) throw std::logic_error("the ring cannot be mapped");
  static_cast<PenroseRingHeader*>(memory)->device_count = 1;
  static_cast<PenroseRingHeader*>(memory)->written = in.size();
  std::ranges::copy(in, static_cast<uint8_t*>(memory) + kPenroseRingOffset);
  munmap(memory, kPenroseRingOffset + kCapacity);

  live::GpuTable gpus({{live::FormatUuid({}), "H100"}});
  profile::Observer observer(profile::Layout::Standard());
  live::Decoder decoder(1, gpus, observer);
  decoder.Drain(ring);
  decoder.EndWindow(kSecondNs);
  const profile::Profile slots = observer.Finish(0).profile;
  // The sensitivity of a release rests on this.
  for (const profile::Histogram& histogram : profile::Layout::Standard().histograms()) {
    const auto bins = histogram.In(slots);
    const int64_t total = std::accumulate(bins.begin(), bins.end(), int64_t{0});
    Promise(std::ranges::min(bins) >= 0 && (total == 0 || total == histogram.mass));
  }
}

Bytes ExampleRing() {
  ByteWriter out;
  const auto put = [&](const PenroseRecord& record) {
    out.Put({reinterpret_cast<const uint8_t*>(&record), sizeof record});
  };
  put({.type = kPenroseName, .amount = 14});
  out.Put(AsBytes("_Z4gemmIfEvPT_.."));
  for (uint16_t type = kPenroseKernel; type <= kPenroseRangeEnd; ++type)
    put({.type = type, .start_ns = uint64_t{10} * type, .end_ns = 200, .amount = 8});
  return out.Finish();
}

}  // namespace

const std::vector<Decoder>& Decoders() {
  static World world;
  static const std::vector<Decoder> decoders = [] {
    std::vector<Decoder> all = {{"ring", "ring", ExampleRing(), ReadRing}};
    for (const auto add : {AddMessages, AddTokens, AddDocuments, AddObliviousHttp}) add(world, all);
    AddPrio3Decoders(all);
    AddTraceReaders(all);
    return all;
  }();
  return decoders;
}

}  // namespace penrose::fuzz
