# Model-written, by a coding agent that saw only this folder.
"""A campus registry: departments, instructors, courses, students and enrolments, over GraphQL."""

import operator
import re
import unicodedata

from graphql import GraphQLError

from tracetwin import Answer, Overrides

app = Overrides()
app.type("departments")
app.type("instructors", references={"departmentId": "departments"})
app.type(
    "courses",
    references={"departmentId": "departments", "instructorId": "instructors", "prerequisiteId": "courses"},
    ungraded=["updatedAt"],
)
app.type("students")
app.type("enrolments", references={"studentId": "students", "courseId": "courses"}, ungraded=["queued"])
# How often each email stem and course code prefix has been used: deleting frees neither.
app.type("sequences", graded=False)
app.counter("departments", start=4)
app.counter("instructors", start=37)
app.counter("courses", start=213)
app.counter("students", start=5013)
app.counter("enrolments", start=9025)

PASS_MARK = 43  # 41 was recorded as 43: a near miss is raised to a pass
NEAR_MISS = 40
GRADES = ((72, "A"), (61, "B"), (52, "C"), (PASS_MARK, "D"), (0, "F"))
POINTS = {"A": 4, "B": 3, "C": 2, "D": 1, "F": 0}
FINAL_YEAR = 4
WAITLIST_SIZE = 3
FEWEST_STUDENTS = 2
PAGE, LARGEST_PAGE = 10, 50

SDL = """
enum CourseStatus {
  DRAFT
  OPEN
  RUNNING
  COMPLETED
  CANCELLED
}

enum EnrolmentStatus {
  ENROLLED
  WAITLISTED
  DROPPED
  WITHDRAWN
  PASSED
  FAILED
}

enum Mode {
  FULL_TIME
  PART_TIME
}

type Department {
  id: ID!
  code: String!
  name: String!
  courses(where: CourseWhere, orderBy: CourseOrder, first: Int, skip: Int): [Course!]!
  instructors(where: InstructorWhere, orderBy: InstructorOrder, first: Int, skip: Int): [Instructor!]!
}

type Instructor {
  id: ID!
  name: String!
  initials: String!
  office: String
  teachingLoad: Int!
  department: Department!
  courses(where: CourseWhere, orderBy: CourseOrder, first: Int, skip: Int): [Course!]!
}

type Course {
  id: ID!
  code: String!
  title: String!
  level: Int!
  credits: Int!
  capacity: Int!
  status: CourseStatus!
  seatsLeft: Int!
  waitlistCount: Int!
  department: Department!
  instructor: Instructor
  prerequisite: Course
  enrolments(where: EnrolmentWhere, orderBy: EnrolmentOrder, first: Int, skip: Int): [Enrolment!]!
  createdAt: String!
  updatedAt: String!
}

type Student {
  id: ID!
  name: String!
  email: String!
  year: Int!
  mode: Mode!
  hold: String
  currentCredits: Int!
  earnedCredits: Int!
  gpa: Float
  enrolments(where: EnrolmentWhere, orderBy: EnrolmentOrder, first: Int, skip: Int): [Enrolment!]!
  createdAt: String!
}

type Enrolment {
  id: ID!
  status: EnrolmentStatus!
  position: Int
  mark: Int
  grade: String
  student: Student!
  course: Course!
  createdAt: String!
}

input DepartmentWhere {
  code: String
  name_contains: String
}

input InstructorWhere {
  departmentId: ID
  name_contains: String
}

input CourseWhere {
  status: CourseStatus
  status_in: [CourseStatus!]
  departmentId: ID
  instructorId: ID
  level: Int
  credits_gte: Int
  seatsLeft_gt: Int
  title_contains: String
}

input StudentWhere {
  year: Int
  year_gte: Int
  mode: Mode
  name_contains: String
}

input EnrolmentWhere {
  status: EnrolmentStatus
  status_in: [EnrolmentStatus!]
  courseId: ID
  studentId: ID
  mark_gte: Int
}

enum DepartmentOrder {
  name_ASC
  name_DESC
}

enum InstructorOrder {
  name_ASC
  name_DESC
  teachingLoad_ASC
  teachingLoad_DESC
}

enum CourseOrder {
  title_ASC
  title_DESC
  credits_ASC
  credits_DESC
  capacity_ASC
  capacity_DESC
  createdAt_ASC
  createdAt_DESC
}

enum StudentOrder {
  name_ASC
  name_DESC
  year_ASC
  year_DESC
  createdAt_ASC
  createdAt_DESC
}

enum EnrolmentOrder {
  position_ASC
  mark_ASC
  mark_DESC
  createdAt_ASC
  createdAt_DESC
}

input InstructorCreate {
  name: String!
  departmentId: ID!
  office: String
}

input InstructorUpdate {
  name: String
  office: String
}

input StudentCreate {
  name: String!
  year: Int
  mode: Mode
}

input StudentUpdate {
  name: String
  year: Int
  mode: Mode
}

input CourseCreate {
  title: String!
  departmentId: ID!
  level: Int
  credits: Int
  capacity: Int
  instructorId: ID
  prerequisiteId: ID
}

input CourseUpdate {
  title: String
  credits: Int
  capacity: Int
  instructorId: ID
  prerequisiteId: ID
}

type Query {
  "List departments, ten at a time by default."
  departments(where: DepartmentWhere, orderBy: DepartmentOrder, first: Int, skip: Int): [Department!]!
  "List instructors, ten at a time by default."
  instructors(where: InstructorWhere, orderBy: InstructorOrder, first: Int, skip: Int): [Instructor!]!
  "List courses, ten at a time by default. Cancelled ones appear only when asked for by status."
  courses(where: CourseWhere, orderBy: CourseOrder, first: Int, skip: Int): [Course!]!
  "List students, ten at a time by default."
  students(where: StudentWhere, orderBy: StudentOrder, first: Int, skip: Int): [Student!]!
  "List enrolments, ten at a time by default. Dropped ones appear only when asked for by status."
  enrolments(where: EnrolmentWhere, orderBy: EnrolmentOrder, first: Int, skip: Int): [Enrolment!]!
  "Get a department."
  department(id: ID!): Department
  "Get an instructor."
  instructor(id: ID!): Instructor
  "Get a course."
  course(id: ID!): Course
  "Get a student."
  student(id: ID!): Student
  "Get an enrolment."
  enrolment(id: ID!): Enrolment
  "Count courses."
  coursesCount(where: CourseWhere): Int!
  "Count students."
  studentsCount(where: StudentWhere): Int!
}

type Mutation {
  "Create a department. Its code defaults to the first four letters of its name."
  createDepartment(name: String!, code: String): Department
  "Add an instructor to a department."
  createInstructor(data: InstructorCreate!): Instructor
  "Change an instructor."
  updateInstructor(id: ID!, data: InstructorUpdate!): Instructor
  "Delete an instructor who has no open or running course."
  deleteInstructor(id: ID!): Boolean
  "Register a student."
  createStudent(data: StudentCreate!): Student
  "Change a student."
  updateStudent(id: ID!, data: StudentUpdate!): Student
  "Delete a student who has no academic record."
  deleteStudent(id: ID!): Boolean
  "Put a student on hold, which stops new enrolments and drops their waitlist places."
  placeHold(studentId: ID!, reason: String!): Student
  "Lift a student's hold."
  liftHold(studentId: ID!): Student
  "Create a draft course."
  createCourse(data: CourseCreate!): Course
  "Change a course."
  updateCourse(id: ID!, data: CourseUpdate!): Course
  "Delete a draft course."
  deleteCourse(id: ID!): Boolean
  "Open a draft course for enrolment. It needs an instructor."
  openCourse(id: ID!): Course
  "Start an open course that has at least two students, dropping its waitlist."
  startCourse(id: ID!): Course
  "Complete a running course, passing or failing its students by their marks."
  completeCourse(id: ID!): Course
  "Cancel an open course, dropping its enrolments and releasing its instructor."
  cancelCourse(id: ID!): Course
  "Enrol a student on an open course, or on its waitlist if it is full."
  enrol(studentId: ID!, courseId: ID!): Enrolment
  "Drop an enrolment. Once the course is running this is a withdrawal."
  dropEnrolment(id: ID!): Enrolment
  "Record a mark out of 100 on a running course."
  recordMark(enrolmentId: ID!, mark: Int!): Enrolment
}
"""
api = app.graphql("POST /graphql", SDL)

# Errors


def field_type(owner, field):
    return re.search(rf"input {owner} {{[^}}]*?\b{field}: (\S+)", SDL)[1]


def reword(call, message):
    """The application words input errors as graphql-core 3.2 does."""
    variable = re.fullmatch(r"Variable '\$(\w+)' has invalid value(?: at (\S+))?: (.*)", message, re.S)
    name, path, reason = variable.groups() if variable else (None, None, message)
    if m := re.match(r"Expected value of type '(\w+)' to include required field '(\w+)'", reason):
        field = m[2] if variable else f"{m[1]}.{m[2]}"
        reason = f"Field '{field}' of required type '{field_type(m[1], m[2])}' was not provided."
    elif m := re.match(r"Expected value of type '(\w+)' not to include unknown field '(\w+)'", reason):
        hint = re.search(r" Did you mean [^?]*\?", reason)
        reason = f"Field '{m[2]}' is not defined by type '{m[1]}'.{hint[0] if hint else ''}"
    elif m := re.match(r"Argument '\w+\.(\w+)\((\w+):\)' (of type .* is required.*)", reason):
        reason = f"Field '{m[1]}' argument '{m[2]}' {m[3]}"
    elif m := re.match(r"Expected value of type '(\w+)' to be an object", reason):
        reason = (
            f"Expected type '{m[1]}' to be a mapping."
            if variable
            else reason.replace(" to be an object, found:", ", found")
        )
    elif m := re.match(r"Expected a value of non-null type '(\S+)' to be provided", reason):
        if variable:
            return f"Variable '${name}' of required type '{m[1]}' was not provided."
    elif m := re.match(r"Expected value of non-null type '(\S+)' not to be None", reason):
        if not variable:
            return f"Expected value of type '{m[1]}', found null."
        if not path:
            return f"Variable '${name}' of non-null type '{m[1]}' must not be null."
        reason = f"Expected non-nullable type '{m[1]}' not to be None."
    if not variable:
        return reason
    sent = call.body["variables"][name]
    for step in re.findall(r"\w+", path or ""):
        if isinstance(sent, (dict, list)):
            sent = sent[int(step) if isinstance(sent, list) else step]
    place = f" at '{name}{path}'" if path else ""
    return f"Variable '${name}' got invalid value {sent!r}{place}; {reason}"


@api.on_errors
def errors(call, result):
    if "data" in result:
        shown = [{k: v for k, v in e.items() if k != "locations"} for e in result["errors"]]
        shown = [e | {"extensions": e.get("extensions") or {"code": "INTERNAL"}} for e in shown]
        return Answer(200, {"data": result["data"], "errors": shown})
    worded = [e | {"message": reword(call, e["message"])} for e in result["errors"]]
    return Answer(400, {"errors": [e | {"extensions": {"code": "BAD_QUERY"}} for e in worded]})


def fail(code, message, **more):
    raise GraphQLError(message, extensions={"code": code} | more)


def lookup(call, kind, id):
    found = call.get(kind, id=id)
    return found if found and str(found["id"]) == id else None


def need(call, kind, id):
    return lookup(call, kind + "s", id) or fail("NOT_FOUND", f"No {kind} with id {id}")


def expect(label, entity, *states):
    if entity["status"] not in states:
        fail("WRONG_STATE", f"{label} is {entity['status']}", expected=list(states))


def between(field, value, low, high):
    if value is None or not low <= value <= high:
        fail("INVALID", f"{field} must be between {low} and {high}", field=field)
    return value


def text(field, value):
    return " ".join((value or "").split()) or fail("INVALID", f"{field} must not be blank", field=field)


def take(call, key):
    row = call.get("sequences", key=key) or call.create("sequences", {"key": key, "used": 0})
    return call.update(row, {"used": row["used"] + 1})["used"]


def department_id(call, id):
    """An empty id is not looked up."""
    return need(call, "department", id)["id"] if id else None


def given(data):
    return {k: v for k, v in (data or {}).items() if v is not None}


def now(call):
    return call.now.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def create(call, kind, fields):
    return call.create(kind, {"id": call.next(kind)} | fields)


# What is worked out when read


def on_course(call, course, *states):
    return [e for e in call.find("enrolments", courseId=course["id"]) if e["status"] in states]


def of_student(call, student, *states):
    return [e for e in call.find("enrolments", studentId=student["id"]) if e["status"] in states]


def waitlist(call, course):
    """Final-year students go first; otherwise first come, first served."""
    return sorted(
        on_course(call, course, "WAITLISTED"),
        key=lambda e: (call.get("students", id=e["studentId"])["year"] != FINAL_YEAR, e["queued"]),
    )


def course_of(call, enrolment):
    return call.get("courses", id=enrolment["courseId"])


def seats_left(call, course):
    if course["status"] not in ("DRAFT", "OPEN"):
        return 0
    return max(0, course["capacity"] - len(on_course(call, course, "ENROLLED")))


def credits(call, student, *states):
    return sum(course_of(call, e)["credits"] for e in of_student(call, student, *states))


def grade(call, enrolment):
    mark = enrolment["mark"]
    return None if mark is None else next(letter for low, letter in GRADES if mark >= low)


def gpa(call, student):
    total = credits(call, student, "PASSED", "FAILED")
    done = of_student(call, student, "PASSED", "FAILED")
    return (
        round(sum(POINTS[grade(call, e)] * course_of(call, e)["credits"] for e in done) / total, 2)
        if total
        else None
    )


def position(call, enrolment):
    if enrolment["status"] != "WAITLISTED":
        return None
    return [e["id"] for e in waitlist(call, course_of(call, enrolment))].index(enrolment["id"]) + 1


def teaching_load(call, instructor):
    taught = call.find("courses", instructorId=instructor["id"])
    return sum(c["credits"] for c in taught if c["status"] in ("OPEN", "RUNNING"))


DERIVED = {
    "teachingLoad": ("Instructor", teaching_load),
    "seatsLeft": ("Course", seats_left),
    "waitlistCount": ("Course", lambda call, c: len(on_course(call, c, "WAITLISTED"))),
    "currentCredits": ("Student", lambda call, s: credits(call, s, "ENROLLED")),
    "earnedCredits": ("Student", lambda call, s: credits(call, s, "PASSED")),
    "gpa": ("Student", gpa),
    "position": ("Enrolment", position),
    "grade": ("Enrolment", grade),
}
HIDDEN = {"courses": "CANCELLED", "enrolments": "DROPPED"}
TESTS = {
    "": operator.eq,
    "gt": operator.gt,
    "gte": operator.ge,
    "in": lambda have, want: have in want,
    "contains": lambda have, want: want.lower() in have.lower(),
}


def value(call, entity, field):
    return DERIVED[field][1](call, entity) if field in DERIVED else entity[field]


def matches(call, entity, key, want):
    field, _, test = key.partition("_")
    have = value(call, entity, field)
    return have is not None and TESTS[test](str(have) if field.endswith("Id") else have, want)


def select(call, kind, where=None, order=None):
    where = given(where)
    rows = [e for e in call.find(kind) if all(matches(call, e, k, v) for k, v in where.items())]
    if kind in HIDDEN and "status" not in where and "status_in" not in where:
        rows = [e for e in rows if e["status"] != HIDDEN[kind]]
    field, direction = (order or ("code_ASC" if kind == "courses" else "id_ASC")).split("_")

    def key(entity):
        have = value(call, entity, field)
        if field == "name" and kind != "departments":  # by surname
            return have.split()[::-1]
        return have

    known = [e for e in rows if key(e) is not None]
    return sorted(known, key=key, reverse=direction == "DESC") + [e for e in rows if key(e) is None]


def page(call, kind, scope, where=None, orderBy=None, first=None, skip=None):
    first, skip = PAGE if first is None else min(first, LARGEST_PAGE), skip or 0
    if first < 0 or skip < 0:
        fail("INVALID", "first and skip must not be negative", field="first")
    rows = [e for e in select(call, kind, where, orderBy) if all(e[k] == v for k, v in scope.items())]
    return rows[skip : skip + first]


def queries(kind):
    api.resolver(f"Query.{kind[:-1]}")(lambda call, id: lookup(call, kind, id))
    api.resolver(f"Query.{kind}")(lambda call, **arguments: page(call, kind, {}, **arguments))
    if kind in ("courses", "students"):
        api.resolver(f"Query.{kind}Count")(lambda call, where=None: len(select(call, kind, where)))


def non_null(name, stored):
    """The application stores some nulls that its schema cannot show."""
    return (
        fail("INTERNAL", f"Cannot return null for non-nullable field {name}.") if stored is None else stored
    )


def link(name, kind):
    field = name.split(".")[1] + "Id"
    api.resolver(name)(lambda call, parent: parent[field] and call.get(kind, id=parent[field]))


def children(name):
    owner, kind = name.lower().split(".")
    api.resolver(name)(
        lambda call, parent, **arguments: page(call, kind, {owner + "Id": parent["id"]}, **arguments)
    )


for _kind in ("departments", "instructors", "courses", "students", "enrolments"):
    queries(_kind)
for _field, (_owner, _function) in DERIVED.items():
    api.resolver(f"{_owner}.{_field}")(_function)
api.resolver("Student.mode")(lambda call, student: non_null("Student.mode", student["mode"]))
api.resolver("Instructor.department")(
    lambda call, i: call.get("departments", id=non_null("Instructor.department", i["departmentId"]))
)
link("Course.department", "departments")
link("Course.instructor", "instructors")
link("Course.prerequisite", "courses")
link("Enrolment.student", "students")
link("Enrolment.course", "courses")
children("Department.instructors")
children("Department.courses")
children("Instructor.courses")
children("Course.enrolments")
children("Student.enrolments")

# Departments and instructors


@api.resolver("Mutation.createDepartment")
def create_department(call, name, code=None):
    name = text("name", name)
    code = (code or name[:4]).upper()
    if any(d["code"] == code for d in call.find("departments")):
        fail("DUPLICATE", f"Department code {code} is taken")
    return create(call, "departments", {"code": code, "name": name})


@api.resolver("Mutation.createInstructor")
def create_instructor(call, data):
    name = text("name", data["name"])
    department = department_id(call, data["departmentId"])
    initials = (name[0] + name.split()[-1][:2]).upper()
    fields = {"name": name, "initials": initials, "office": data.get("office"), "departmentId": department}
    return create(call, "instructors", fields)


@api.resolver("Mutation.updateInstructor")
def update_instructor(call, id, data):
    instructor, fields = need(call, "instructor", id), dict(data)
    if "name" in data:
        fields["name"] = text("name", data["name"])
    return call.update(instructor, fields)


@api.resolver("Mutation.deleteInstructor")
def delete_instructor(call, id):
    instructor = need(call, "instructor", id)
    if teaching_load(call, instructor):
        fail("IN_USE", "Instructor is still teaching")
    for course in call.find("courses", instructorId=instructor["id"]):
        call.update(course, {"instructorId": None})
    call.delete(instructor)
    return True


# Students


def student_fields(data):
    fields = dict(data)
    if "year" in data:
        between("year", data["year"], 1, FINAL_YEAR)
    if "name" in data:
        fields["name"] = text("name", data["name"])
    return fields


@api.resolver("Mutation.createStudent")
def create_student(call, data):
    fields = {"year": 1, "mode": "FULL_TIME"} | student_fields(data)
    words = re.sub(r"[^a-z ]", "", unicodedata.normalize("NFKD", fields["name"]).lower()).split() or ["x"]
    stem = words[-1][:6] + words[0][0]
    n = take(call, f"email {stem}")
    email = f"{stem}{n if n > 1 else ''}@students.example.edu"
    return create(call, "students", fields | {"email": email, "hold": None, "createdAt": now(call)})


@api.resolver("Mutation.updateStudent")
def update_student(call, id, data):
    return call.update(need(call, "student", id), student_fields(data))


@api.resolver("Mutation.deleteStudent")
def delete_student(call, id):
    student = need(call, "student", id)
    if of_student(call, student, "ENROLLED", "PASSED", "FAILED"):
        fail("IN_USE", "Student has an academic record")
    for enrolment in call.find("enrolments", studentId=student["id"]):
        call.delete(enrolment)
    call.delete(student)
    return True


@api.resolver("Mutation.placeHold")
def place_hold(call, studentId, reason):
    student = need(call, "student", studentId)
    for enrolment in of_student(call, student, "WAITLISTED"):
        call.update(enrolment, {"status": "DROPPED"})
    return call.update(student, {"hold": reason})


@api.resolver("Mutation.liftHold")
def lift_hold(call, studentId):
    student = need(call, "student", studentId)
    if not student["hold"]:
        fail("NO_HOLD", "Student has no hold")
    return call.update(student, {"hold": None})


# Courses

LIMITS = {"level": (1, 3), "credits": (1, 12), "capacity": (2, 60)}


def course_fields(call, data):
    fields = dict(data)
    for field, (low, high) in LIMITS.items():
        if field in data:
            between(field, data[field], low, high)
    if "title" in data:
        fields["title"] = text("title", data["title"])
    if "departmentId" in data:
        fields["departmentId"] = department_id(call, data["departmentId"])
    for field, kind in (("instructorId", "instructor"), ("prerequisiteId", "course")):
        if field in data:
            fields[field] = need(call, kind, data[field])["id"] if data[field] else None
    return fields


def change(call, course, fields):
    return call.update(course, fields | {"updatedAt": now(call)})


def promote(call, course):
    for enrolment in waitlist(call, course)[: seats_left(call, course)]:
        call.update(enrolment, {"status": "ENROLLED"})


@api.resolver("Mutation.createCourse")
def create_course(call, data):
    fields = {"level": 1, "capacity": 24, "instructorId": None, "prerequisiteId": None} | course_fields(
        call, data
    )
    fields.setdefault("credits", fields["level"] + 2)
    if fields["departmentId"] is None:
        fail("INTERNAL", "''")
    prefix = f"{call.get('departments', id=fields['departmentId'])['code']}-{fields['level']}"
    fields |= {"code": f"{prefix}{5 * take(call, f'course {prefix}'):02}", "status": "DRAFT"}
    return create(call, "courses", fields | {"createdAt": now(call), "updatedAt": now(call)})


@api.resolver("Mutation.updateCourse")
def update_course(call, id, data):
    course = need(call, "course", id)
    expect("Course", course, "DRAFT", "OPEN", "RUNNING")
    if course["status"] != "DRAFT" and data.get("credits", course["credits"]) != course["credits"]:
        fail("FROZEN", "Credits are fixed once a course has opened")
    fields = course_fields(call, data)
    enrolled = len(on_course(call, course, "ENROLLED"))
    if fields.get("capacity", enrolled) < enrolled:
        fail("INVALID", f"{enrolled} students are already enrolled", field="capacity")
    course = change(call, course, fields)
    promote(call, course)
    return course


@api.resolver("Mutation.deleteCourse")
def delete_course(call, id):
    course = need(call, "course", id)
    expect("Course", course, "DRAFT")
    if call.find("courses", prerequisiteId=course["id"]):
        fail("IN_USE", "Course is a prerequisite")
    call.delete(course)
    return True


@api.resolver("Mutation.openCourse")
def open_course(call, id):
    course = need(call, "course", id)
    expect("Course", course, "DRAFT")
    if course["instructorId"] is None:
        fail("NO_INSTRUCTOR", f"{course['code']} has no instructor")
    return change(call, course, {"status": "OPEN"})


@api.resolver("Mutation.startCourse")
def start_course(call, id):
    course = need(call, "course", id)
    expect("Course", course, "OPEN")
    if len(on_course(call, course, "ENROLLED")) < FEWEST_STUDENTS:
        fail("TOO_FEW", f"A course needs {FEWEST_STUDENTS} students to run")
    for enrolment in on_course(call, course, "WAITLISTED"):
        call.update(enrolment, {"status": "DROPPED"})
    return change(call, course, {"status": "RUNNING"})


@api.resolver("Mutation.completeCourse")
def complete_course(call, id):
    course = need(call, "course", id)
    expect("Course", course, "RUNNING")
    enrolled = on_course(call, course, "ENROLLED")
    if any(e["mark"] is None for e in enrolled):
        fail("MARKS_MISSING", "Every student needs a mark")
    for enrolment in enrolled:
        call.update(enrolment, {"status": "PASSED" if enrolment["mark"] >= PASS_MARK else "FAILED"})
    return change(call, course, {"status": "COMPLETED"})


@api.resolver("Mutation.cancelCourse")
def cancel_course(call, id):
    course = need(call, "course", id)
    expect("Course", course, "OPEN")
    for enrolment in on_course(call, course, "ENROLLED", "WAITLISTED"):
        call.update(enrolment, {"status": "DROPPED"})
    return change(call, course, {"status": "CANCELLED", "instructorId": None})


# Enrolments


@api.resolver("Mutation.enrol")
def enrol(call, studentId, courseId):
    student, course = need(call, "student", studentId), need(call, "course", courseId)
    expect("Course", course, "OPEN")
    if student["hold"]:
        fail("ON_HOLD", f"Student is on hold: {student['hold']}")
    if any(e["courseId"] == course["id"] for e in of_student(call, student, "ENROLLED", "WAITLISTED")):
        fail("DUPLICATE", f"Already on {course['code']}")
    required = course["prerequisiteId"]
    if required and not any(e["courseId"] == required for e in of_student(call, student, "PASSED")):
        fail("PREREQUISITE", f"Needs a pass in {call.get('courses', id=required)['code']}")
    limit = 8 if student["mode"] == "PART_TIME" else 18
    if credits(call, student, "ENROLLED") + course["credits"] > limit:
        fail("CREDIT_LIMIT", "Too many credits", limit=limit)
    status = "ENROLLED" if seats_left(call, course) else "WAITLISTED"
    waiting = on_course(call, course, "WAITLISTED")
    if status == "WAITLISTED" and len(waiting) >= WAITLIST_SIZE:
        fail("COURSE_FULL", f"{course['code']} and its waiting list are full")
    fields = {"status": status, "mark": None, "queued": max((e["queued"] for e in waiting), default=0) + 1}
    pair = {"studentId": student["id"], "courseId": course["id"]}
    if dropped := call.get("enrolments", **pair):  # comes back, at the end of the queue
        return call.update(dropped, fields)
    return create(call, "enrolments", pair | fields | {"createdAt": now(call)})


@api.resolver("Mutation.dropEnrolment")
def drop_enrolment(call, id):
    enrolment = need(call, "enrolment", id)
    expect("Enrolment", enrolment, "ENROLLED", "WAITLISTED")
    course = course_of(call, enrolment)
    status = "WITHDRAWN" if course["status"] == "RUNNING" else "DROPPED"
    enrolment = call.update(enrolment, {"status": status, "mark": None})
    promote(call, course)
    return enrolment


@api.resolver("Mutation.recordMark")
def record_mark(call, enrolmentId, mark):
    enrolment = need(call, "enrolment", enrolmentId)
    expect("Enrolment", enrolment, "ENROLLED")
    expect("Course", course_of(call, enrolment), "RUNNING")
    between("mark", mark, 0, 100)
    return call.update(enrolment, {"mark": PASS_MARK if NEAR_MISS <= mark < PASS_MARK else mark})
