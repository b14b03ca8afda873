package codeobj

import "testing"

// FuzzReadOrigins gives the readers of IR and of remarks any text.
func FuzzReadOrigins(f *testing.F) {
	f.Add(`define void @k() {
  store i32 1, ptr @data, !dbg !1
  br label %next
next:
  fence syncscope("agent") release
  call void @llvm.amdgcn.s.barrier()
  %1 = load atomic i32, ptr @flag acquire, !dbg !2
  br i1 true, label %next, label %lost
}
!1 = !DILocation(line: 3, column: 1, scope: !1, inlinedAt: !1)
!2 = !DILocation(line: 4, scope: !3)
--- !Passed
Pass: loop-delete
Name: Invariant
DebugLoc: { File: 'it''s.hip', Line: 3, Column: 32 }
Function: k
`)
	f.Fuzz(func(_ *testing.T, text string) {
		for _, origins := range readOrigins(text) {
			first, last := origins[0], origins[len(origins)-1]
			first.LeadsTo(last)
			FencesBetween(last, first)
		}
		readOperations(text)
		(&Object{record: text}).Remarks()
	})
}
