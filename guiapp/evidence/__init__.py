"""Evidence from outside the genome: aligned RNA, and the proteins of other organisms."""
