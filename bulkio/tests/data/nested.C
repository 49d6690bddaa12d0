// Writes `nested*.root` and `ntuple*.root`: `root -l -b -q nested.C+` (made with ROOT 6.40).
// `nested.rs` and `test_bulkio_nested.py` repeat the values.

#include <ROOT/RField.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriteOptions.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <ROOT/RVec.hxx>
#include <TFile.h>
#include <TTree.h>
#include <TVirtualStreamerInfo.h>

#include <array>
#include <bitset>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

using std::map, std::pair, std::string, std::vector;

struct Point {
   float x;
   int n;
};

struct Jet {
   string tag;
   TString label;
   vector<float> floats;
   vector<vector<float>> lists;
   map<string, int> ranks;
   string both[2];
   TString labels[2];
};

struct Holder {
   vector<string> words;
   vector<vector<float>> lists;
   map<string, int> ranks;
   vector<float> twice[2];
   TString labels[2];
   std::bitset<3> bits;
   vector<Jet> jets;
};

struct Hit : Point {
   vector<float> floats;
};

struct Mixed {
   int n;
   std::variant<int, float> either;
};

enum class Colour : short { red, green, blue };

#ifdef __CLING__
#pragma link C++ class Point+;
#pragma link C++ class Hit+;
#pragma link C++ class Mixed+;
#pragma link C++ class Jet+;
#pragma link C++ class Holder+;
#pragma link C++ enum Colour;
#pragma link C++ class vector<Point>+;
#pragma link C++ class vector<Jet>+;
#pragma link C++ class vector<vector<float>>+;
#pragma link C++ class vector<vector<bool>>+;
#pragma link C++ class vector<vector<vector<float>>>+;
#pragma link C++ class vector<vector<string>>+;
#pragma link C++ class map<string, int>+;
#pragma link C++ class map<int, vector<float>>+;
#pragma link C++ class map<int, map<string, int>>+;
#pragma link C++ class vector<map<string, int>>+;
#pragma link C++ class pair<string, int>+;
#pragma link C++ class vector<pair<string, int>>+;
#pragma link C++ class vector<vector<pair<string, int>>>+;
#endif

const int kEntries = 50;

// The values of entry `e`: `make(e)`, `make(e + 1)` and so on, `e % 4` of them.
template <class F>
auto several(int e, F make)
{
   vector<decltype(make(e))> all;
   for (int k = 0; k < e % 4; ++k) all.push_back(make(e + k));
   return all;
}

string word(int e) { return string(e == 7 ? 300 : e % 5, 'a' + e % 26); }
vector<float> floats(int e) { return several(e, [](int i) { return i / 4.f; }); }
vector<bool> flags(int e) { return several(e, [](int i) { return i % 3 == 0; }); }
vector<string> words(int e) { return several(e, word); }
vector<vector<float>> lists(int e) { return several(e, floats); }
vector<pair<string, int>> pairs(int e) { return several(e, [](int i) { return pair{std::to_string(100 + i), i}; }); }
map<string, int> ranks(int e) { auto all = pairs(e); return {all.begin(), all.end()}; }
vector<Point> points(int e) { return several(e, [](int i) { return Point{i / 4.f, i}; }); }
Jet jet(int e) { return {word(e), word(e), floats(e), lists(e), ranks(e), {word(e), word(e + 1)}, {word(e), word(e + 1)}}; }

template <class F>
auto keyed(int e, F make)
{
   map<int, decltype(make(e))> all;
   for (int k = 0; k < e % 4; ++k) all[e + k] = make(e + k);
   return all;
}

void tree(const char *path, int compression)
{
   TFile file(path, "RECREATE", "", compression);
   TTree tree("events", "");
   vector<std::function<void(int)>> setters;
   auto add = [&](const char *branch, int split, auto make) {
      auto value = new decltype(make(0));
      tree.Branch(branch, value, 2000, split);
      setters.push_back([=](int e) { *value = make(e); });
   };
   add("words", 0, words), add("lists", 0, lists), add("ranks", 0, ranks), add("pairs", 0, pairs);
   add("flag_lists", 0, [](int e) { return several(e, flags); });
   add("word_lists", 0, [](int e) { return several(e, words); });
   add("deep", 0, [](int e) { return several(e, lists); });
   add("keyed_floats", 0, [](int e) { return keyed(e, floats); });
   add("keyed_ranks", 0, [](int e) { return keyed(e, ranks); });
   add("rank_lists", 0, [](int e) { return several(e, ranks); });
   add("pair_lists", 0, [](int e) { return several(e, pairs); });
   add("split", 99, ranks), add("points", 0, points);
   add("holder", 99, [](int e) {
      return Holder{words(e), lists(e), ranks(e), {floats(e), floats(e + 1)}, {word(e), word(e + 1)}, e % 8, several(e, jet)};
   });
   static struct { int n; float run[3]; } leaves;
   tree.Branch("leaves", &leaves, "n/I:run[n]/F", 2000);
   setters.push_back([](int e) { leaves.n = e % 4, std::copy_n(floats(e).begin(), e % 4, leaves.run); });
   for (int e = 0; e < kEntries; ++e) {
      for (auto &set : setters) set(e);
      tree.Fill();
   }
   tree.Write();
}

// Without compression, ROOT chooses the columns that are not split.
void ntuple(const char *path, int compression)
{
   using Type = ROOT::ENTupleColumnType;
   auto model = ROOT::RNTupleModel::Create();
   vector<std::function<void(int)>> setters;
   auto add = [&](const char *name, auto make, std::function<void(ROOT::RField<decltype(make(0))> &)> tune = {}) {
      using T = decltype(make(0));
      auto field = std::make_unique<ROOT::RField<T>>(name);
      if (tune) tune(*field);
      model->AddField(std::move(field));
      setters.push_back([=, value = model->GetDefaultEntry().GetPtr<T>(name)](int e) { *value = make(e); });
   };
   auto whole = [&](const char *name, auto zero) { add(name, [](int e) { return decltype(zero)(e - 30); }); };
   whole("i8", int8_t()), whole("i16", int16_t()), whole("i32", int32_t()), whole("i64", int64_t());
   whole("u8", uint8_t()), whole("u16", uint16_t()), whole("u32", uint32_t()), whole("u64", uint64_t());
   auto f32 = [](int e) { return (e - 30) / 4.f; };
   auto f64 = [](int e) { return (e - 30) / 4.; };
   add("b", [](int e) { return e % 3 == 0; }), add("f32", f32), add("f64", f64);
   add("half", f32, [](auto &field) { field.SetHalfPrecision(); });
   add("single", f64, [](auto &field) { field.SetDouble32(); });
   add("truncated", f32, [](auto &field) { field.SetTruncated(19); });
   add("quantized", f64, [](auto &field) { field.SetQuantized(-8, 23.75, 7); });
   add("changing", f32, [](auto &field) { field.SetColumnRepresentatives({{Type::kReal32}, {Type::kReal16}}); });
   add("floats", floats, [&](auto &field) { field.SetColumnRepresentatives({{compression ? Type::kSplitIndex32 : Type::kIndex32}}); });
   add("word", word), add("words", words), add("lists", lists), add("ranks", ranks), add("points", points);
   add("flag_lists", [](int e) { return several(e, flags); });
   add("deep", [](int e) { return several(e, lists); });
   add("grid", [](int e) { return std::array<std::array<int, 2>, 2>{{{e, e + 1}, {e + 2, e + 3}}}; });
   add("twice", [](int e) { return std::array{floats(e), floats(e + 1)}; });
   add("corners", [](int e) { return std::array{Point{e / 4.f, e}, Point{(e + 1) / 4.f, e + 1}}; });
   add("bits", [](int e) { return std::bitset<3>(e % 8); });
   add("maybe", [](int e) { return e % 2 ? std::optional(e) : std::nullopt; });
   add("maybe_twice", [](int e) { return e % 2 ? std::optional(std::array{floats(e), floats(e + 1)}) : std::nullopt; });
   add("colour", [](int e) { return Colour(e % 3); });
   add("hit", [](int e) { return Hit{{e / 4.f, e}, floats(e)}; });
   add("tuple", [](int e) { return std::tuple{e, word(e)}; });
   add("mixed", [](int e) { return several(e, [](int i) { return Mixed{i, i}; }); });
   model->AddProjectedField(ROOT::RFieldBase::Create("xs", "ROOT::RVec<float>").Unwrap(),
                            [](const string &name) { return name == "xs" ? "points" : "points._0.x"; });
   model->AddProjectedField(ROOT::RFieldBase::Create("count", "ROOT::RNTupleCardinality<std::uint32_t>").Unwrap(),
                            [](const string &) { return "points"; });

   ROOT::RNTupleWriteOptions options;
   options.SetCompression(compression);
   options.SetInitialUnzippedPageSize(16), options.SetMaxUnzippedPageSize(compression ? 160 : 96);
   // The envelopes are then cut into several keys each.
   if (compression) ROOT::Internal::RNTupleWriteOptionsManip::SetMaxKeySize(options, 300);
   // The mutation test needs changed pages to reach the decoders.
   options.SetEnablePageChecksums(compression != 0);
   auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "events", path, options);
   for (int e = 0; e < kEntries; ++e) {
      if (e == 25 || e == 45) writer->CommitCluster(e == 25);
      if (e == 45) {
         auto &field = const_cast<ROOT::RFieldBase &>(writer->GetModel().GetConstField("changing"));
         ROOT::Internal::RFieldRepresentationModifier::SetPrimaryColumnRepresentation(field, 1);
      }
      if (e == 33) {
         auto updater = writer->CreateModelUpdater();
         updater->BeginUpdate();
         auto late = updater->MakeField<int>("late");
         auto late_words = updater->MakeField<vector<string>>("late_words");
         updater->CommitUpdate();
         setters.push_back([=](int e) { *late = e, *late_words = words(e); });
      }
      for (auto &set : setters) set(e);
      writer->Fill();
   }
}

void nested()
{
   tree("nested-none.root", 0);
   // Pairs are then written one by one, and not as all keys and then all values.
   TVirtualStreamerInfo::SetStreamMemberWise(false);
   tree("nested.root", 505);
   ntuple("ntuple.root", 505), ntuple("ntuple-none.root", 0);
}
