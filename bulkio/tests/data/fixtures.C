// Writes the files in this folder: `root -l -b -q fixtures.C+` (made with ROOT 6.40).
// Each value is a function of its entry's number, which `expected.rs` repeats.

#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <ROOT/RVec.hxx>
#include <ROOT/TIOFeatures.hxx>
#include <TFile.h>
#include <TFree.h>
#include <TNtuple.h>
#include <TSystem.h>
#include <TTree.h>

#include <deque>
#include <fstream>
#include <list>
#include <set>
#include <string>
#include <vector>

struct Track {
   float pt;
   short cells[2];
};

struct Event : TObject {
   int id;
   double box[2][2];
   Double32_t weight; //[0,64,8]
   int count;
   float *slice = nullptr; //[count]
   TString label;
   std::string note;
   char *code = nullptr;
   std::vector<int> ids;
   std::vector<Track> tracks;
   std::vector<std::string> words;
   ClassDefOverride(Event, 1);
};

#ifdef __CLING__
#pragma link C++ class Track+;
#pragma link C++ class std::vector<Track>+;
#pragma link C++ class Event+;
#endif

const int kEntries = 200;

// Branches of every shape, with baskets of different sizes so that they do not line up.
void fill(TTree &tree, int basket)
{
   bool b;
   Char_t i8; UChar_t u8; Short_t i16; UShort_t u16; Int_t i32, n; UInt_t u32;
   Long64_t i64; ULong64_t u64; Long_t wide;
   float f32, grid[2][3], hits[3];
   double f64;
   Short_t pairs[3][2];
   char text[301];
   Double32_t ranged, single, coarse[2];
   Float16_t half, angles[3];
   struct __attribute__((packed)) { double x; bool ok; Int_t ids[2]; Short_t q; } point;
   std::vector<float> floats;
   std::vector<bool> flags;
   ROOT::RVec<int> rvec;
   std::string name;
   std::vector<std::string> words;
   Event event;
   float slice[3];
   char code[] = "c0";

   auto leaf = [&](std::string leaves, void *address) {
      tree.Branch(leaves.substr(0, leaves.find_first_of("[/")).c_str(), address, leaves.c_str(), basket);
   };
   leaf("b/O", &b), leaf("i8/B", &i8), leaf("u8/b", &u8), leaf("i16/S", &i16), leaf("u16/s", &u16);
   leaf("i32/I", &i32), leaf("u32/i", &u32), leaf("i64/L", &i64), leaf("u64/l", &u64);
   leaf("long/G", &wide), leaf("f32/F", &f32), leaf("f64/D", &f64), leaf("grid[2][3]/F", grid);
   leaf("n/I", &n), leaf("hits[n]/F", hits), leaf("pairs[n][2]/S", pairs), leaf("text/C", text);
   leaf("ranged/d[-32,32,16]", &ranged), leaf("single/d", &single), leaf("coarse[2]/d[0,0,10]", coarse);
   leaf("half/f", &half), leaf("angles[n]/f[-pi,pi,20]", angles);
   tree.Branch("point", &point, "x/D:ok/O:ids[2]/I:q/S", basket);
   tree.Branch("floats", &floats, basket), tree.Branch("flags", &flags, basket);
   tree.Branch("rvec", &rvec, basket), tree.Branch("name", &name, basket);
   tree.Branch("words", &words, basket), tree.Branch("event", &event, basket);

   for (int entry = 0; entry < kEntries; ++entry) {
      const int v = entry - 100;
      b = point.ok = entry % 3 == 0;
      i8 = u8 = i16 = u16 = i32 = u32 = point.q = event.id = v;
      i64 = u64 = wide = v;
      f32 = f64 = ranged = single = half = point.x = v / 4.0;
      for (int k = 0; k < 6; ++k) grid[k / 3][k % 3] = pairs[k / 2][k % 2] = v + k;
      for (int k = 0; k < 4; ++k) event.box[k / 2][k % 2] = v + k;
      for (int k = 0; k < 2; ++k) coarse[k] = point.ids[k] = v + k;
      n = event.count = entry % 4;
      floats.clear(), flags.clear(), rvec.clear(), event.ids.clear(), event.tracks.clear();
      for (int k = 0; k < n; ++k) {
         hits[k] = slice[k] = v + k, angles[k] = k - 1;
         floats.push_back(v + k), flags.push_back(k % 2), rvec.push_back(v + k), event.ids.push_back(v + k);
         event.tracks.push_back({float(v + k), {short(v + 2 * k), short(v + 2 * k + 1)}});
      }
      name = std::string(entry == 7 ? 300 : entry % 5, 'a' + entry % 26);
      strcpy(text, name.c_str());
      event.label = event.note = name;
      code[1] = '0' + entry % 10;
      event.code = code, event.slice = slice, event.weight = entry / 4.0;
      event.SetBit(kIsReferenced, entry % 2);
      tree.Fill();
   }
   event.ResetBit(kIsReferenced);
   tree.ResetBranchAddresses();
}

void events(const char *path, int compression, bool without_offsets = false)
{
   TFile file(path, "RECREATE", "", compression);
   TTree tree("events", "");
   if (without_offsets) {
      ROOT::TIOFeatures features;
      features.Set(ROOT::Experimental::EIOFeatures::kGenerateOffsetMap);
      tree.SetIOFeatures(features);
   }
   fill(tree, compression ? 1500 : 700);
   tree.Write();
}

// `x` is its entry's number.
TTree *counting(const char *name, int entries, int basket = 32000)
{
   static int x;
   auto tree = new TTree(name, "");
   tree->SetAutoFlush(0);
   tree->Branch("x", &x, "x/I", basket);
   for (x = 0; x < entries; ++x) tree->Fill();
   return tree;
}

void special()
{
   TFile file("special.root", "RECREATE", "", 505);
   {
      // Unlike `Write`, this leaves the last baskets inside the tree.
      TTree tree("embedded", "");
      fill(tree, 1500);
      file.WriteTObject(&tree);
   }
   for (int entries : {3, 5}) {
      auto tree = counting("cycles", entries);
      tree->Write();
      delete tree;
   }
   TNtuple ntuple("ntuple", "", "x:y");
   ntuple.Fill(1, 2), ntuple.Write();
   TNamed("note", "").Write();

   auto uneven = counting("uneven", 10);
   int late = 7;
   uneven->Branch("late", &late, "late/I")->Fill();
   uneven->Write();

   TTree odd("odd", "");
   Float16_t reversed = 1.625, lost = 0;
   std::set<int> set{3, 5};
   std::deque<int> deque{3, 5};
   std::list<int> list{3, 5};
   Track track{2, {}};
   odd.Branch("reversed", &reversed, "reversed/f[4,0]"), odd.Branch("lost", &lost, "lost/f[-4,-9]");
   odd.Branch("set", &set), odd.Branch("deque", &deque), odd.Branch("list", &list);
   odd.Branch("track.", &track), odd.Branch("twice", &late), odd.Branch("twice", &track.pt);
   odd.Fill(), odd.Write();

   // One basket of 20 MB, which is two compressed blocks.
   TTree big("big", "");
   big.SetAutoFlush(0);
   int x;
   big.Branch("x", &x, "x/I", 24 << 20);
   for (int entry = 0; entry < 5000000; ++entry) x = entry / 100000, big.Fill();
   big.Write();

   file.mkdir("outer")->mkdir("inner")->cd();
   counting("tree", 4)->Write();

   auto model = ROOT::RNTupleModel::Create();
   model->MakeField<float>("x");
   ROOT::RNTupleWriter::Append(std::move(model), "modern", file)->Fill();
}

// A file of over 4 GiB, nearly all of it a hole. Its start and its end are kept, as far.head and far.tail.
void far()
{
   const Long64_t gap = 5000000000;
   Long64_t head;
   {
      TFile file("far.root", "RECREATE", "", 101);
      auto tree = counting("tree", 100, 256);
      head = file.GetEND();
      auto free = static_cast<TFree *>(file.GetListOfFree()->Last());
      free->SetFirst(gap), free->SetLast(2 * gap), file.SetEND(gap);
      int x;
      tree->SetBranchAddress("x", &x);
      for (x = 100; x < 200; ++x) tree->Fill();
      tree->Write();
      file.mkdir("beyond")->cd();
      counting("tree", 4)->Write();
   }
   std::ifstream whole("far.root", std::ios::binary);
   std::string start(head, 0);
   whole.read(start.data(), head).seekg(gap);
   std::ofstream("far.head", std::ios::binary) << start;
   std::ofstream("far.tail", std::ios::binary) << whole.rdbuf();
   gSystem->Unlink("far.root");
}

void fixtures()
{
   events("none.root", 0), events("zlib.root", 101), events("lzma.root", 201);
   events("lz4.root", 404), events("zstd.root", 505), events("no-offsets.root", 505, true);
   special();
   far();
}
