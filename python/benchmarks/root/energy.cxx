// ROOT's side of `bulkio_energy.py`: `energy write FILE COMPRESSION`, `energy read FILE` or `energy bulk FILE`.

#include <TBufferFile.h>
#include <TFile.h>
#include <TRandom3.h>
#include <TTree.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <memory>
#include <string>

const char *kBranches[] = {"px", "py", "pz", "mass"};

void write(const char *path, int compression)
{
   TFile file(path, "RECREATE", "", compression);
   TTree tree("events", "");
   tree.SetAutoFlush(0);
   float values[4];
   // The baskets of `mass` are smaller, so they do not line up with the others.
   for (int k = 0; k < 4; ++k) tree.Branch(kBranches[k], &values[k], k < 3 ? 32000 : 25000);
   TRandom3 random(1);
   // LZ4 gains nothing on random mantissas, and ROOT would then store the baskets raw.
   const bool is_lz4 = compression / 100 == 4;
   for (int entry = 0; entry < 7500000; ++entry) {
      for (float &value : values) value = is_lz4 ? std::round(random.Gaus(0, 30) * 4) / 4 : random.Gaus(0, 30);
      tree.Fill();
   }
   tree.Write();
}

double read(const char *path)
{
   std::unique_ptr<TFile> file(TFile::Open(path));
   auto tree = file->Get<TTree>("events");
   float v[4];
   for (int k = 0; k < 4; ++k) tree->SetBranchAddress(kBranches[k], &v[k]);
   double total = 0;
   for (Long64_t entry = 0, entries = tree->GetEntries(); entry < entries; ++entry) {
      tree->GetEntry(entry);
      total += std::sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2] + v[3] * v[3]);
   }
   return total;
}

// The bulk API gives a basket at a time; each step goes to the nearest end of one.
double bulk(const char *path)
{
   std::unique_ptr<TFile> file(TFile::Open(path));
   auto tree = file->Get<TTree>("events");
   struct {
      TBufferFile buffer{TBuffer::kWrite, 32 << 10};
      const float *at = nullptr;
      Long64_t left = 0;
   } columns[4];
   double total = 0;
   for (Long64_t entry = 0, entries = tree->GetEntries(), step; entry < entries; entry += step) {
      step = entries - entry;
      for (int k = 0; k < 4; ++k) {
         auto &column = columns[k];
         if (column.left == 0) {
            column.left = tree->GetBranch(kBranches[k])->GetBulkRead().GetBulkEntries(entry, column.buffer);
            column.at = reinterpret_cast<const float *>(column.buffer.GetCurrent());
         }
         step = std::min(step, column.left);
      }
      const float *x = columns[0].at, *y = columns[1].at, *z = columns[2].at, *m = columns[3].at;
      for (Long64_t i = 0; i < step; ++i) total += std::sqrt(x[i] * x[i] + y[i] * y[i] + z[i] * z[i] + m[i] * m[i]);
      for (auto &column : columns) column.at += step, column.left -= step;
   }
   return total;
}

int main(int, char **argv)
{
   if (argv[1] == std::string("write")) return write(argv[2], std::stoi(argv[3])), 0;
   const auto sum = argv[1] == std::string("bulk") ? bulk : static_cast<double (*)(const char *)>(read);
   sum(argv[2]); // The first read also starts ROOT's interpreter.
   const auto start = std::chrono::steady_clock::now();
   const double total = sum(argv[2]);
   const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
   std::printf("energy %.17g\nseconds %g\n", total, spent.count());
}
