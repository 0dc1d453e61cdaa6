"""A ROS 2 node, on the robot's own rclpy."""
