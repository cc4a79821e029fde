package config

import "time"

// Watch is the [watch] section.
type Watch struct {
	QuietSeconds    float64 `toml:"debounce_quiet_secs" json:"debounce_quiet_secs" range:"0,3600" comment:"The daemon takes a snapshot once a project has been quiet for this long."`
	IntervalSeconds float64 `toml:"min_snapshot_interval_secs" json:"min_snapshot_interval_secs" range:"0,86400" comment:"But no sooner than this after the last one."`
	LongestSeconds  float64 `toml:"max_debounce_secs" json:"max_debounce_secs" range:"0,86400" comment:"And no later than this after the first change."`
	EmergencyShare  float64 `toml:"emergency_delete_threshold" json:"emergency_delete_threshold" range:"0,1" comment:"Deleting this share of a project's files is an emergency; 0.3 is 30%."`
	EmergencyFiles  int64   `toml:"emergency_delete_min_files" json:"emergency_delete_min_files" range:"0,1e9" comment:"If that is at least this many."`
}

// Storage is the [storage] section.
type Storage struct {
	BinaryBytes  int64   `toml:"max_binary_blob_bytes" json:"max_binary_blob_bytes" range:"0,1e15" comment:"A larger binary file is not kept."`
	TextBytes    int64   `toml:"max_text_blob_bytes" json:"max_text_blob_bytes" range:"0,1e15" comment:"A larger text file is not kept."`
	CopyBytes    int64   `toml:"max_copy_blob_bytes" json:"max_copy_blob_bytes" range:"0,1e15" comment:"No larger file of either kind is copied."`
	Reflink      bool    `toml:"reflink" json:"reflink" comment:"Whether larger files are cloned, where the file system can. Clones are not encrypted."`
	IgnoredBytes int64   `toml:"ignored_budget_bytes" json:"ignored_budget_bytes" range:"0,1e15" comment:"How much of what git ignores is kept, for each project."`
	LimitShare   float64 `toml:"storage_limit_fraction" json:"storage_limit_fraction" range:"0,1000" comment:"A project's history beyond its newest snapshot, as a share of its size."`
	LimitFloor   int64   `toml:"storage_min_bytes" json:"storage_min_bytes" range:"0,1e15" comment:"That limit is never lower than this."`
	FreeBytes    int64   `toml:"min_free_bytes" json:"min_free_bytes" range:"0,1e15" comment:"Nothing large is stored if it would leave less of the disk free."`
	Compress     bool    `toml:"compress" json:"compress" comment:"Whether what is stored is compressed."`
	Level        int64   `toml:"compress_level" json:"compress_level" range:"1,22" comment:"The zstd level."`
}

// Compaction is the [compaction] section.
type Compaction struct {
	AllMinutes     int64 `toml:"keep_all_minutes" json:"keep_all_minutes" range:"0,5e7" comment:"Every snapshot is kept for this long."`
	FiveMinuteDays int64 `toml:"keep_5min_days" json:"keep_5min_days" range:"0,36500" comment:"Up to this age, one for every five minutes."`
	HourlyDays     int64 `toml:"keep_hourly_days" json:"keep_hourly_days" range:"0,36500" comment:"Then one an hour."`
	DailyDays      int64 `toml:"keep_daily_days" json:"keep_daily_days" range:"0,36500" comment:"Then one a day."`
	Weekly         bool  `toml:"keep_weekly_beyond" json:"keep_weekly_beyond" comment:"Whether one a week is kept after that."`
}

const mebibyte = 1 << 20

var (
	defaultWatch   = Watch{QuietSeconds: 2, IntervalSeconds: 5, LongestSeconds: 30, EmergencyShare: 0.3, EmergencyFiles: 5}
	defaultStorage = Storage{BinaryBytes: 50 * mebibyte, TextBytes: 50 * mebibyte, CopyBytes: 50 * mebibyte, IgnoredBytes: 500 * mebibyte,
		LimitShare: 0.15, LimitFloor: 500 * mebibyte, FreeBytes: 200 * mebibyte, Compress: true, Level: 1}
	defaultCompaction = Compaction{AllMinutes: 60, FiveMinuteDays: 14, HourlyDays: 30, DailyDays: 180, Weekly: true}
)

// Seconds turns a setting into a duration.
func Seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

// Days turns a setting into a duration.
func Days(n int64) time.Duration { return time.Duration(n) * 24 * time.Hour }

// Quota is how many bytes of history a project of the given size may have.
func (s Storage) Quota(projectBytes int64) int64 {
	return max(s.LimitFloor, int64(s.LimitShare*float64(projectBytes)))
}
