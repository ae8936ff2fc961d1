#include <rapidcheck.h>

#include "fleet/ohttp/binary_http.h"
#include "fleet/ohttp/encapsulation.h"
#include "support/fixtures.h"

namespace penrose::ohttp {
namespace {

// RFC 9458, appendix A.
constexpr std::string_view kGatewayKey =
    "3c168975674b2fa8e465970b79c8dcf09f1c741626480bd4c6162fc5b6a98e1a";
constexpr std::string_view kKeyConfig =
    "01002031e1f05a740102115220e9af918f738674aec95f54db6e04eb705aae8e79815500080001000100010003";
constexpr std::string_view kEphemeralKey =
    "bc51d5e930bda26589890ac7032f70ad12e4ecb37abb1b65b1256c9c48999c73";
constexpr std::string_view kRequest = "00034745540568747470730b6578616d706c652e636f6d012f";
constexpr std::string_view kEncapsulatedRequest =
    "010020000100014b28f881333e7c164ffc499ad9796f877f4e1051ee6d31bad19dec96c208b4726374e46913590699"
    "2e1268c594d2a10c695d858c40a026e7965e7d86b83dd440b2c0185204b4d63525";
constexpr std::string_view kResponse = "0140c8";
constexpr std::string_view kEncapsulatedResponse =
    "c789e7151fcba46158ca84b04464910d86f9013e404feea014e7be4a441f234f857fbd";

Gateway ExampleGateway() { return {1, SecretBytes(FromHex(kGatewayKey))}; }

// The example's response starts with its nonce.
class ExampleNonce final : public Random {
 public:
  void Fill(std::span<uint8_t> out) override {
    std::copy_n(FromHex(kEncapsulatedResponse).begin(), out.size(), out.begin());
  }
};

TEST(Rfc9458Example, TheGatewayMatchesByteForByte) {
  const Gateway gateway = ExampleGateway();
  EXPECT_EQ(ToHex(gateway.config().Encode()), kKeyConfig);
  const Exchange exchange = gateway.Open(FromHex(kEncapsulatedRequest));
  EXPECT_EQ(ToHex(exchange.request), kRequest);
  EXPECT_EQ(DecodeRequest(exchange.request), (BinaryRequest{"GET", "https", "example.com", "/"}));
  ExampleNonce nonce;
  EXPECT_EQ(ToHex(exchange.response_key.Seal(FromHex(kResponse), nonce)), kEncapsulatedResponse);
}

TEST(Rfc9458Example, TheClientMatchesByteForByte) {
  const crypto::HpkeKeyPair ephemeral{SecretBytes(FromHex(kEphemeralKey))};
  const Exchange exchange =
      Encapsulate(KeyConfig::Decode(FromHex(kKeyConfig)), FromHex(kRequest), &ephemeral);
  EXPECT_EQ(ToHex(exchange.request), kEncapsulatedRequest);
  const Bytes response = exchange.response_key.Open(FromHex(kEncapsulatedResponse));
  EXPECT_EQ(ToHex(response), kResponse);
  EXPECT_EQ(DecodeResponse(response), BinaryResponse{200});
}

TEST(Encapsulation, WorksWithAnyKeyAndEitherCipher) {
  SeededRandom random(1);
  std::vector<Bytes> keys = {Bytes(32, 0), Bytes(32, 255)};
  while (keys.size() < 300) keys.push_back(random.Draw(32));
  for (size_t i = 0; i < keys.size(); ++i) {
    const Gateway gateway(7, SecretBytes(keys[i]));
    KeyConfig config = gateway.config();
    config.aeads = {config.aeads.at(i % 2)};
    const Exchange sent = Encapsulate(config, AsBytes("request"));
    const Exchange received = gateway.Open(sent.request);
    EXPECT_EQ(AsText(received.request), "request");
    EXPECT_EQ(AsText(sent.response_key.Open(received.response_key.Seal(AsBytes("answer"), random))),
              "answer");
  }
}

TEST(Encapsulation, EveryChangedOrCutRequestIsRefused) {
  const Gateway gateway = ExampleGateway();
  const Bytes request = FromHex(kEncapsulatedRequest);
  for (size_t i = 0; i < request.size(); ++i) {
    Bytes changed = request;
    changed[i] ^= 2;
    EXPECT_THROW(gateway.Open(changed), KeyError) << i;
    EXPECT_THROW(gateway.Open(std::span(request).first(i)), Error) << i;
  }
  Bytes small_order = request;
  std::fill_n(&small_order[7], 32, 0);
  EXPECT_THROW(gateway.Open(small_order), KeyError);
  EXPECT_ERROR(Gateway(1, SecretBytes(Bytes(32, 9))).Open(request), "wrong gateway key");
}

TEST(Encapsulation, IsFreshEachTimeAndBindsItsResponse) {
  const Gateway gateway = ExampleGateway();
  const Exchange first = Encapsulate(gateway.config(), AsBytes("same"));
  const Exchange second = Encapsulate(gateway.config(), AsBytes("same"));
  EXPECT_NE(first.request, second.request);
  SeededRandom random(1);
  const Bytes answer = gateway.Open(first.request).response_key.Seal(AsBytes("ok"), random);
  EXPECT_ERROR(second.response_key.Open(answer), "not the gateway's answer");
}

TEST(BinaryHttp, DecodingUndoesEncoding) {
  EXPECT_TRUE(rc::check([](const std::string& path, const std::string& value, uint16_t size) {
    const BinaryRequest request{"POST", "https", "", path, {{"a", value}}, std::string(size, 'x')};
    RC_ASSERT((DecodeRequest(Encode(request)) == request));
    const BinaryResponse response{410, {{"a", value}}, path};
    RC_ASSERT(Encode(response, 512).size() == 512U);
    RC_ASSERT((DecodeResponse(Encode(response, 512)) == response));
  }));
}

TEST(BinaryHttp, ReadsTheIndeterminateFormAndInformationalResponses) {
  // 103 with a field; then 200 with the field "A: b", the chunks "hi" and "!", a trailer, padding.
  EXPECT_EQ(DecodeResponse(FromHex("0340670178017900"
                                   "40c8014101620002686901210001740175000000")),
            (BinaryResponse{200, {{"a", "b"}}, "hi!"}));
  EXPECT_ERROR(DecodeResponse(FromHex("0140c800000001")), "padding");
  EXPECT_ERROR(DecodeResponse(FromHex("0140c800ffffffffffffffff")), "cut short");
  EXPECT_ERROR(DecodeResponse(FromHex("0340c800026869")), "cut short");
  EXPECT_ERROR(DecodeResponse(FromHex("014064")), "cut short");
  EXPECT_ERROR(DecodeRequest(FromHex(kResponse)), "not a request");
}

}  // namespace
}  // namespace penrose::ohttp
